// Package perform does what the machine asks for: it runs agents and checks,
// evaluates expressions, and captures what gates show. It keeps nothing between
// effects but caches, so any process with the run's store can perform any job.
package perform

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"topo/flow"
	"topo/internal/agent"
	"topo/internal/engine"
	"topo/internal/eval"
	"topo/internal/perform/rig"
	"topo/internal/protect"
	"topo/internal/shell"
	"topo/internal/store"
	"topo/internal/worktree"
	"topo/topology"
)

// Config is what a run's work is done with.
type Config struct {
	Plan *flow.Plan
	// Run has the latest Setup and Overrides.
	Run   flow.RunCreated
	Texts *store.Store
	Rig   *rig.Rig
}

// Performer implements engine.Performer.
type Performer struct {
	Config
	values *eval.Run
	kept   contents
	// guard is nil if the run has no model, or no unsandboxed command.
	guard        *protect.Guard
	modelsAtWork atomic.Int64

	mu    sync.Mutex
	repos map[string]*worktree.Repo
}

// New returns the performer of one run. It touches nothing yet.
func New(config Config) *Performer {
	p := &Performer{
		Config: config,
		values: &eval.Run{
			ID: config.Run.Run, Texts: config.Texts, Sources: config.Run.Setup.Sources, Secret: config.Rig.Secret,
			MayRead: config.Rig.Policy(topology.Process{}, rig.Untrusted, rig.Site{Dir: config.Run.Setup.Workspace}).CanRead,
		},
		kept:  contents{dir: config.Texts.ScratchPath("contents"), masker: config.Rig.Masker},
		repos: map[string]*worktree.Repo{},
	}
	p.guard = p.newGuard()
	return p
}

// effect is one job while it is performed.
type effect struct {
	*Performer
	job   *flow.Job
	hooks engine.Hooks
	plan  *flow.Plan
	// agent is nil for a topology's outputs.
	agent *topology.Agent
	// out is filled in as the work goes, so that a failure keeps what there was.
	out flow.Outcome
}

// Perform implements engine.Performer.
func (p *Performer) Perform(ctx context.Context, job *flow.Job, hooks engine.Hooks) *flow.Outcome {
	e := &effect{Performer: p, job: job, hooks: hooks}
	e.plan, e.agent = p.Plan.Locate(job.Place)
	if e.hooks.Log == nil {
		e.hooks.Log = &agent.MemoryLog{}
	}
	if err := e.do(ctx); err != nil {
		e.land(ctx, err)
	}
	return &e.out
}

func (e *effect) do(ctx context.Context) error {
	switch e.job.Kind {
	case flow.DoAttempt:
		if ctx = shell.WithTag(ctx, e.tag()); e.agent.Command != nil {
			return e.runCommand(ctx)
		}
		return e.runModel(ctx)
	case flow.DoCheck:
		return e.check(shell.WithTag(ctx, e.tag()))
	case flow.DoCapture, flow.DoConfirm:
		return e.capture(ctx)
	case flow.DoMerge:
		return e.merge(ctx)
	case flow.DoWhen:
		return e.when()
	case flow.DoRoute:
		return e.route()
	case flow.DoPhrase:
		return e.phrase()
	case flow.DoItems:
		return e.items()
	case flow.DoArguments:
		return e.arguments()
	case flow.DoGather:
		return e.gather()
	case flow.DoOutputs:
		return e.outputs()
	default:
		return fmt.Errorf("an effect of kind %q cannot be performed", e.job.Kind)
	}
}

// tag marks the effect's processes, as the driver does to find them after a crash.
func (e *effect) tag() string { return engine.Tag(e.Run.UID, e.job.ID) }

// fault is a failure of the work itself. Any other error is one of an expression, or of topo.
type fault struct{ error }

func (f fault) Unwrap() error { return f.error }

// land says in the outcome how an error ended the effect.
func (e *effect) land(ctx context.Context, err error) {
	out := &e.out
	if suspended, ok := errors.AsType[*agent.Suspended](err); ok && ctx.Err() == nil {
		q := suspended.Question
		out.Landing, out.Question = flow.Suspended, flow.Question{Key: q.Key, Text: e.Mask(q.Text), Confirm: q.Confirm}
		return
	} else if unknown, ok := errors.AsType[*agent.Unknown](err); ok {
		out.Landing, out.Question = flow.Uncertain, flow.Question{Text: e.Mask(unknown.Effect)}
		return
	}
	_, exited := errors.AsType[*shell.ExitError](err)
	switch {
	case errors.Is(err, errUnstarted):
		out.Landing = flow.Unstarted
		return
	case ctx.Err() != nil && (!exited || errors.Is(err, ctx.Err())):
		out.Landing = flow.Cut
		return
	case errors.Is(err, agent.ErrBudget):
		out.Landing = flow.OverBudget
		return
	case errors.Is(err, protect.ErrRefused):
		out.Landing = flow.Refused
	case errors.As(err, new(*agent.Unavailable)):
		out.Landing = flow.Unavailable
	case errors.As(err, new(fault)):
		out.Landing = flow.Faulted
	default:
		out.Landing = flow.Broke
	}
	var storeErr error
	if out.Error, storeErr = e.put(err.Error()); storeErr != nil {
		out.Error = flow.Text{Inline: agent.Clip(e.Mask(err.Error()), store.DefaultInline)}
	}
}

// errUnstarted means that the effect was cancelled before it had done anything.
var errUnstarted = errors.New("cancelled before it started")

// within runs work under what is left of a timeout, and words its running out.
func (e *effect) within(ctx context.Context, timeout time.Duration, work func(context.Context) error) error {
	if timeout == 0 {
		timeout = topology.DefaultTimeout
	}
	bounded, cancel := context.WithTimeout(ctx, timeout-e.job.Used)
	defer cancel()
	err := work(bounded)
	if err != nil && ctx.Err() == nil && bounded.Err() != nil && !agent.Parks(err) {
		return fmt.Errorf("timed out after %s", timeout)
	}
	return err
}

// Mask implements engine.Performer.
func (p *Performer) Mask(text string) string { return p.Rig.Masker.String(text) }

// put masks text and stores it.
func (p *Performer) put(text string) (flow.Text, error) { return p.Texts.Put(p.Mask(text)) }

// Scope is where the expressions of the outermost file stand, apart from any agent.
func (p *Performer) Scope() eval.Scope {
	return eval.Scope{Run: p.values, Topology: p.Plan.Topology, Context: flow.Context{Arguments: p.Run.Arguments}}
}

// scope is where the expressions of the job's agent, or of its edges, stand.
func (e *effect) scope() eval.Scope {
	return eval.Scope{Run: e.values, Topology: e.plan.Topology, Context: e.job.Context, Retry: e.job.Retry}
}

func (e *effect) gateScope(g flow.GateJob) eval.Scope {
	t := e.plan.Topology
	return eval.Scope{Run: e.values, Topology: t, Context: g.Context, Gate: t.Gate(g.Local), Self: g.Work}
}
