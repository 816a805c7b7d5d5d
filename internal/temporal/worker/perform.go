package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"topo/flow"
	"topo/internal/engine"
	"topo/internal/temporal"
	"topo/internal/temporal/folder"
	"topo/topology"
)

// assignment is the input of an effect's activity. One that attaches has no Created and no Jobs.
type assignment struct {
	Run     folder.Name `json:"run"`
	ID      flow.ID     `json:"id"`
	Created flow.Text   `json:"created,omitzero"`
	Jobs    flow.Text   `json:"jobs,omitzero"`
}

// perform does an effect unless another has claimed it, and leaves the outcome in the shared folder.
func (w *Worker) perform(ctx context.Context, a assignment) error {
	dir, err := w.folderOf(a.Run)
	if err != nil {
		return err
	}
	ready, err := w.open(a.Run, a.Created)
	if err != nil {
		return err
	}
	if err := w.seesWorkspace(ready.created); err != nil {
		return err
	}
	jobs, err := folder.Unpack[[]flow.Job](dir, a.Jobs)
	i := slices.IndexFunc(jobs, func(job flow.Job) bool { return job.ID == a.ID })
	if i < 0 {
		return errors.Join(fmt.Errorf("the job of effect %d cannot be read", a.ID), err)
	}
	// It is listed before it is claimed, so that whoever reads the claim finds it.
	work := w.jobs.start(engine.Tag(a.Run.UID, a.ID), func(ctx context.Context) error {
		claim := w.own + "#" + rand.Text()
		if owner, err := dir.Claim(a.ID, claim); err != nil || owner != claim {
			return err
		}
		return dir.Land(w.outcomeOf(ctx, a.Run, dir, ready, jobs[i]))
	})
	return w.hold(ctx, work)
}

func (w *Worker) outcomeOf(ctx context.Context, run folder.Name, dir folder.Run, ready *opened, job flow.Job) flow.Outcome {
	if ctx.Err() != nil {
		return flow.Outcome{ID: job.ID, Landing: flow.Unstarted}
	}
	log, live := dir.Log(job.Effect), dir.Texts.Live(job.ID)
	defer live.Close()
	hooks := engine.Hooks{Log: log, OnText: live.Add, OnActivity: func(string) {}, MayCall: func() bool { return true }}
	if ready.created.Overrides.Budget != (flow.Budget{}) || ready.Plan.Topology.Budget != (topology.Budget{}) {
		hooks.MayCall = func() bool { return w.mayCall(ctx, run, job.ID) }
	}
	outcome := *ready.Performer.Perform(ctx, &job, hooks)
	if err := log.Sync(); err != nil {
		outcome = flow.Outcome{Landing: flow.Broke, Error: flow.Text{Inline: "the dialogue cannot be stored: " + err.Error()}}
	}
	outcome.ID = job.ID
	return outcome
}

// mayCall asks the workflow, which alone knows what all workers have spent. The effect's lease bounds the wait.
func (w *Worker) mayCall(ctx context.Context, run folder.Name, id flow.ID) (may bool) {
	for {
		handle, err := w.link.Client.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
			WorkflowID: temporal.WorkflowID(run), UpdateName: temporal.BudgetUpdate, Args: []any{id}, WaitForStage: client.WorkflowUpdateStageCompleted,
		})
		if err == nil && handle.Get(ctx, &may) == nil {
			return may
		}
		select {
		case <-ctx.Done():
			return true // the call is cut short, which is not the budget's doing
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// attach stands for an effect that began here under an earlier execution.
func (w *Worker) attach(ctx context.Context, a assignment) error {
	if work := w.jobs.find(engine.Tag(a.Run.UID, a.ID)); work != nil {
		return w.hold(ctx, work)
	}
	if _, landed, err := w.link.Root.Run(a.Run.UID).Outcome(a.ID); landed || err != nil {
		return err
	}
	return temporal.Refuse("it ended on %s, and its outcome could not be stored", w.machine)
}

func (w *Worker) stop(_ context.Context, stop temporal.Stop) error {
	for _, id := range stop.IDs {
		if work := w.jobs.find(engine.Tag(stop.UID, id)); work != nil {
			if work.stop(); stop.Kill {
				work.kill()
			}
		}
	}
	return nil
}

func (w *Worker) notify(ctx context.Context, run folder.Name, notice temporal.Notice) ([]string, error) {
	dir, err := w.folderOf(run)
	if err != nil {
		return nil, err
	}
	ready, err := w.open(run, notice.Created)
	if err != nil {
		return nil, err
	}
	asks, err := folder.Unpack[[]engine.Notice](dir, notice.Asks)
	warnings := make([]string, len(asks))
	var notifying errgroup.Group
	notifying.SetLimit(asksPerNotice)
	for i, ask := range asks {
		notifying.Go(func() error {
			if err := ready.Performer.Notify(ctx, ask); err != nil {
				warnings[i] = ready.Performer.Mask(engine.NotifyFailed(ask, err).Error())
			}
			return nil
		})
	}
	err = errors.Join(err, notifying.Wait())
	warnings = slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })
	return warnings[:min(len(warnings), asksPerNotice)], err
}
