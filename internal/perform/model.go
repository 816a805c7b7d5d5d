package perform

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"topo/flow"
	"topo/gates"
	"topo/internal/agent"
	"topo/internal/engine"
	"topo/internal/eval"
	"topo/internal/perform/rig"
	"topo/internal/tools"
	"topo/topology"
)

func (e *effect) runModel(ctx context.Context) error {
	defer e.modelsAtWork.Add(-1)
	session, err := e.sessionAmong(ctx, e.modelsAtWork.Add(1))
	if err != nil {
		return err
	}
	result, err := e.converse(ctx, session)
	if err != nil {
		return err
	}
	return e.keepResult(result)
}

// sessionAmong makes the session of one among many on another goroutine. Expressions
// take a deep stack, which each would otherwise hold all through its wait for the model.
func (e *effect) sessionAmong(ctx context.Context, atWork int64) (s *session, err error) {
	const few = 32
	if atWork <= few {
		return e.modelSession(ctx)
	}
	var making sync.WaitGroup
	making.Go(func() { s, err = e.modelSession(ctx) })
	making.Wait()
	return s, err
}

func (e *effect) modelSession(ctx context.Context) (*session, error) {
	m, err := e.Rig.Model(e.plan.Topology, e.agent.Model)
	if err != nil {
		return nil, &agent.Unavailable{Cause: err}
	}
	task, err := e.modelTask(m)
	if err != nil {
		return nil, err
	}
	return e.equip(ctx, e.scope(), e.agent, m, task)
}

func (e *effect) modelTask(m rig.Model) (*agent.Task, error) {
	task := e.newTask()
	task.Outputs, task.MaxTurns = rig.Outputs(e.agent.Outputs), e.agent.MaxTurns
	return task, e.brief(task, m)
}

func (e *effect) keepResult(result agent.Result) (err error) {
	if a := e.agent; a.Outputs != nil {
		if e.out.Result.Outputs, err = e.typed(a.Outputs, string(result.Outputs)); err != nil {
			return err
		}
	}
	e.out.Result.Text, err = e.put(result.Text)
	return err
}

// newTask ties an attempt to the job and its driver.
func (e *effect) newTask() *agent.Task {
	job := e.job
	task := &agent.Task{
		Attempt: int64(cmp.Or(job.Continues, job.ID)), Masker: e.Rig.Masker,
		Log: e.hooks.Log, MayCall: e.hooks.MayCall, OnText: e.hooks.OnText, OnActivity: e.hooks.OnActivity,
	}
	if answer := job.Answer; answer != nil {
		task.Answer = &agent.Answer{Key: answer.Key, Text: answer.Text, Yes: answer.Yes}
	}
	switch job.Settle {
	case flow.Rerun:
		task.Settle = agent.Rerun
	case flow.AssumeDone:
		task.Settle = agent.AssumeDone
	}
	return task
}

// session is a task with its model and its tools.
type session struct {
	task    *agent.Task
	runner  agent.Runner
	timeout time.Duration
	box     *rig.Toolbox
	// endActing is nil if the model cannot act.
	endActing func(error) error
}

// equip gives a task the agent's tools. The session must go to converse.
func (e *effect) equip(ctx context.Context, s eval.Scope, a *topology.Agent, m rig.Model, task *agent.Task) (*session, error) {
	if a.Idempotent && task.Settle == agent.Unsettled {
		task.Settle = agent.Rerun
	}
	at, err := e.enter(ctx, s.Trees)
	if err != nil {
		return nil, err
	}
	var w tools.Workspace
	acts := m.CLI || rig.Acts(a.Tools)
	if acts || len(a.Tools.Builtins) > 0 {
		if w, err = e.workspace(s, at, a.Process, rig.Untrusted); err != nil {
			return nil, err
		}
	}
	made := &session{timeout: a.Timeout, box: e.Rig.Toolbox(s, w)}
	if acts {
		if made.endActing, err = e.beginActing(ctx, at, w, task.Attempt); err != nil {
			return nil, err
		}
	}
	var threads string
	if m.CLI {
		threads = filepath.Join(e.Texts.ScratchPath("threads"), strconv.FormatInt(int64(engine.DialogueOf(e.job.Effect)), 10))
	}
	if made.runner, err = m.Runner(w, a.Tools.Builtins, threads); err != nil {
		return nil, made.end(&agent.Unavailable{Cause: err})
	}
	box := made.box
	if err := box.Grant(ctx, a.Tools, m); err != nil {
		return nil, made.end(err)
	}
	task.Tools, task.Confirm, task.Ask, task.WebSearch = box.Tools, box.Confirm, box.Ask, box.WebSearch
	made.task = task
	return made, nil
}

// converse runs a session. Nothing that it started outlives it.
func (e *effect) converse(ctx context.Context, s *session) (result agent.Result, err error) {
	err = e.within(ctx, s.timeout, func(ctx context.Context) (err error) {
		result, err = s.runner.Run(ctx, s.task)
		return err
	})
	if err != nil {
		err = fault{err}
	}
	return result, s.end(err)
}

func (s *session) end(failure error) error {
	if s.box.Close(); s.endActing != nil {
		return s.endActing(failure)
	}
	return failure
}

// beginActing prepares for a model that can change files and start programs. end takes the attempt's error, and adds its own.
func (e *effect) beginActing(ctx context.Context, at place, w tools.Workspace, attempt int64) (end func(error) error, err error) {
	var temp string
	if w.Sandbox != nil {
		// The name holds across the attempt's pauses, and the run's UID keeps others from guessing it.
		temp = filepath.Join(os.TempDir(), "topo-"+gates.Digest(e.Run.UID, strconv.FormatInt(attempt, 10))[:16])
		if err := os.MkdirAll(temp, 0o700); err != nil {
			return nil, err
		}
		w.Sandbox.Temp = temp
	}
	leave, err := e.guard.Expose(at.dirs...)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(temp))
	}
	return func(failure error) error {
		strays := killStrays(ctx)
		leave()
		if errors.As(failure, new(*agent.Suspended)) {
			_ = os.Remove(temp) // only if it is empty
		} else {
			_ = os.RemoveAll(temp)
		}
		return cmp.Or(strays, failure)
	}, nil
}

// heard reports whether a dialogue holds this text in a message to the model.
func heard(entries []agent.Entry, text string) bool {
	return slices.ContainsFunc(entries, func(entry agent.Entry) bool {
		return entry.Message != nil && entry.Message.Role == agent.User && strings.Contains(entry.Message.Text, text)
	})
}
