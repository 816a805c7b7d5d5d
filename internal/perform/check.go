package perform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"topo/checks"
	"topo/flow"
	"topo/internal/agent"
	"topo/internal/eval"
	"topo/internal/perform/rig"
	"topo/internal/protect"
	"topo/internal/shell"
	"topo/topology"
)

// CheckOf returns the gate and the check of a DoCheck job.
func CheckOf(plan *flow.Plan, job flow.Job) (*topology.Gate, *topology.Check) {
	plan, _ = plan.Locate(job.Place)
	gate := plan.Topology.Gate(job.Gates[0].Local)
	return gate, gate.Checks[slices.IndexFunc(gate.Checks, func(c *topology.Check) bool { return c.Name == job.Check })]
}

// check fails a check that cannot run. Only what sets the effect aside is an error.
func (e *effect) check(ctx context.Context) error {
	_, check := CheckOf(e.Plan, *e.job)
	e.out.Check.Name = check.Name
	err := e.judge(ctx, e.gateScope(e.job.Gates[0]), check)
	switch {
	case ctx.Err() != nil:
		return cmp.Or(err, ctx.Err())
	case err == nil, errors.As(err, new(*agent.Suspended)), errors.Is(err, agent.ErrBudget), errors.Is(err, protect.ErrRefused):
		return err
	}
	return e.verdict(false, "The check could not run: "+err.Error())
}

func (e *effect) verdict(passed bool, findings string) (err error) {
	e.out.Check.Passed = passed
	e.out.Check.Output, err = e.put(findings)
	return err
}

func (e *effect) judge(ctx context.Context, s eval.Scope, check *topology.Check) error {
	switch {
	case check.Condition != nil:
		return e.judgeCondition(s, check)
	case check.Rubric != nil:
		return e.judgeRubric(ctx, s, check)
	case check.Command != nil:
		program, err := rig.NewProgram(s, check.Command)
		if err != nil {
			return err
		}
		return e.judgeCommand(ctx, s, check, program)
	}
	if rule, ok := checks.Lookup(check.Name); ok {
		return e.judgeRule(ctx, s, check, rule)
	}
	command, err := e.ownCommand(ctx, s, check.Name)
	if err != nil {
		return err
	}
	return e.judgeCommand(ctx, s, check, rig.Script(command))
}

// ownCommand returns the workspace's command for lint-pass or tests-pass: the one chosen at the start, if there was one.
func (e *effect) ownCommand(ctx context.Context, s eval.Scope, check string) (string, error) {
	for _, chosen := range e.Run.Setup.Commands {
		if chosen.Check == check {
			return chosen.Command, nil
		}
	}
	at, err := e.enter(ctx, s.Trees)
	if err != nil {
		return "", err
	}
	return checks.Detect(os.DirFS(at.dir()), check)
}

func (e *effect) judgeCondition(s eval.Scope, check *topology.Check) error {
	holds, err := s.Bool(check.Condition)
	if err != nil {
		return err
	} else if holds {
		return e.verdict(true, "")
	}
	message, err := s.Text(check.Message)
	if err != nil {
		return err
	}
	return e.verdict(false, cmp.Or(message, "The condition does not hold."))
}

func (e *effect) judgeCommand(ctx context.Context, s eval.Scope, check *topology.Check, program *rig.Program) error {
	result := &e.out.Check
	result.Command = e.Mask(program.String())
	at, err := e.enter(ctx, s.Trees)
	if err != nil {
		return err
	}
	w, err := e.workspace(s, at, check.Process, e.Rig.CheckTrust())
	if err != nil {
		return err
	}
	leave, err := e.admit(at, w)
	if err != nil {
		return err
	}
	defer leave()

	command, output := w.Command(), e.newStream()
	command.Stdout, command.Stderr = output, output
	failure := e.within(ctx, check.Timeout, func(ctx context.Context) error { return program.Run(ctx, command) })
	if e.Rig.HasModel && w.Sandbox != nil {
		failure = errors.Join(failure, killStrays(ctx))
	}
	var ending []string
	if failure != nil {
		ending = append(ending, e.Mask(failure.Error()))
	}
	result.Output, err = output.finish(ending...)
	result.Passed = failure == nil && err == nil
	return err
}

// killStrays ends what a model's code left in the background, which could change files after they were shown.
func killStrays(ctx context.Context) error {
	if err := shell.KillStarted(ctx); err != nil {
		return fmt.Errorf("what was left running cannot be stopped: %w", err)
	}
	return nil
}
