package perform

import (
	"context"

	"topo/flow"
	"topo/internal/agent"
	"topo/internal/engine"
	"topo/internal/perform/rig"
)

// Rehearse is Perform for an attempt, with a stand-in for the model or the program. The
// stand-in's task has no tools, and for a command only its standard input, as the prompt.
func (p *Performer) Rehearse(ctx context.Context, job flow.Job, log agent.Log, standIn func(*agent.Task) (agent.Result, error)) flow.Outcome {
	e := &effect{Performer: p, job: &job, hooks: engine.Hooks{Log: log}}
	e.plan, e.agent = p.Plan.Locate(job.Place)
	if err := e.rehearse(standIn); err != nil {
		e.land(ctx, err)
	}
	return e.out
}

func (e *effect) rehearse(standIn func(*agent.Task) (agent.Result, error)) error {
	task, err := e.rehearsedTask()
	if err != nil {
		return err
	}
	result, err := standIn(task)
	if err != nil {
		return fault{err}
	}
	return e.keepResult(result)
}

func (e *effect) rehearsedTask() (*agent.Task, error) {
	if e.agent.Command == nil {
		return e.modelTask(rig.Model{})
	}
	// The command is worked out, since an error in it fails the run.
	program, err := rig.NewProgram(e.scope(), e.agent.Command)
	if err != nil {
		return nil, err
	}
	program.Close()
	prompt, err := e.scope().Text(e.agent.Prompt)
	return &agent.Task{Prompt: prompt}, err
}
