package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"topo/internal/agent"
	"topo/internal/harness/bridge"
	"topo/internal/shell"
)

const (
	submitNote  = "When the work is done, hand in its result with the `submit` tool of the `topo` MCP server."
	askNote     = "To put a question to the user, call the `Ask` tool of the `topo` MCP server. Nobody answers any other way."
	reminder    = "You have not handed in a result. " + submitNote
	goOn        = "You were interrupted. Check what is already done, and go on with the task."
	takenAsDone = "You were interrupted, and the user says that the work itself is done. Change nothing more. " + submitNote
)

// Runner makes attempts with the CLI that Describe sets up.
type Runner struct {
	Config   Config
	Describe func(Config) (CLI, error)
}

type attempt struct {
	*Recorder
	config  Config
	cli     CLI
	bridge  *bridge.Bridge
	command shell.Command
	own     []string
	served  map[string]agent.Tool
	running sync.WaitGroup // calls of served tools

	// Guarded by mu.
	turn  context.Context //nolint:containedctx // served tools are called from the bridge's goroutines
	ended chan struct{}   // closed when the CLI has exited
}

// Run implements agent.Runner.
func (r Runner) Run(ctx context.Context, task *agent.Task) (agent.Result, error) {
	config := r.Config
	config.hasSecrets = slices.ContainsFunc(config.Workspace.Env, func(entry string) bool { return task.Masker.String(entry) != entry })
	cli, err := r.Describe(config)
	if err != nil {
		return agent.Result{}, err
	}
	if len(task.Confirm) > 0 {
		return agent.Result{}, fmt.Errorf("%s cannot honour confirm; use a gate, or an API model", cli.Name)
	}
	entries, err := task.Log.Entries()
	if err != nil {
		return agent.Result{}, err
	}
	a := &attempt{config: config, cli: cli, Recorder: &Recorder{task: *task, price: config.Price, history: history{attempt: task.Attempt}}}
	for _, entry := range entries {
		a.history.apply(entry)
	}
	message, err := a.next()
	if err == nil && message != "" {
		err = a.converse(ctx, message)
	}
	if err != nil {
		return agent.Result{}, err
	}
	return agent.Result{Text: a.history.text, Outputs: a.history.outputs}, nil
}

func (a *attempt) lacksOutputs() bool { return a.task.Outputs != nil && a.history.outputs == nil }

// next returns the message that the attempt goes on with, or none if it is finished.
func (a *attempt) next() (string, error) {
	h, task := &a.history, a.task
	switch {
	case h.waiting != nil:
		if task.Answer == nil || task.Answer.Key != h.waiting.Key {
			return "", &agent.Suspended{Question: *h.waiting}
		}
		return fmt.Sprintf("You asked the user: %s\n\nThe answer: %s", h.waiting.Text, task.Answer.Text), nil
	case !h.begun && len(h.said) == 0:
		return cmp.Or(paragraphs(task.Prompt, task.Feedback), "Do your task."), nil
	case !h.begun:
		return cmp.Or(task.Feedback, "Do the task again."), nil
	case h.open && task.Settle == agent.Unsettled:
		return "", &agent.Unknown{Effect: "the work of " + a.cli.Name}
	case h.open && task.Settle == agent.AssumeDone:
		if a.lacksOutputs() {
			return takenAsDone, nil
		}
		a.record(agent.Entry{Result: &agent.ToolResult{CallID: turnID}})
		return "", nil
	case h.open && !strings.HasSuffix(h.unheard, goOn):
		// The model may have acted on the message even though the CLI had not yet said so.
		return paragraphs(h.unheard, goOn), nil
	case h.ending == nil || h.ending.IsError:
		return cmp.Or(h.unheard, goOn), nil
	case a.lacksOutputs():
		return reminder, nil
	}
	return "", nil
}

func (a *attempt) converse(ctx context.Context, message string) (err error) {
	if a.bridge, err = bridge.Start(ctx, a.offer(), a.call); err != nil {
		return &agent.Unavailable{Cause: err}
	}
	defer func() { _ = a.bridge.Close() }()
	if a.command, err = a.prepare(); err != nil {
		return &agent.Unavailable{Cause: err}
	}
	if err := a.send(ctx, message); err != nil || !a.lacksOutputs() {
		return err
	}
	if err := a.send(ctx, reminder); err != nil || !a.lacksOutputs() {
		return err
	}
	return fmt.Errorf("%s ended without handing in valid outputs with the submit tool", a.cli.Name)
}

// send takes one turn, as one effect in the log.
func (a *attempt) send(ctx context.Context, message string) error {
	if err := cmp.Or(ctx.Err(), a.task.Log.Sync()); err != nil {
		return err
	}
	if a.task.MayCall != nil && !a.task.MayCall() {
		return agent.ErrBudget
	}
	message = a.task.Clean(message)
	if a.history.waiting != nil {
		a.record(agent.Entry{Answer: &agent.Answer{Key: a.task.Answer.Key, Text: a.task.Clean(a.task.Answer.Text)}})
	}
	if message != a.history.unheard {
		a.record(agent.Entry{Message: &agent.Message{Role: agent.User, Text: message}})
	}
	a.record(agent.Entry{Started: turnID})
	if err := a.task.Log.Sync(); err != nil {
		return err
	}
	err := ErrNoThread
	if a.history.thread != "" {
		err = a.take(ctx, a.history.thread, message)
	}
	if errors.Is(err, ErrNoThread) {
		err = a.take(ctx, "", paragraphs(a.history.recap(len(a.history.said)-1), message))
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err() // cut short: the outcome stays unknown
	}
	ending := agent.ToolResult{CallID: turnID}
	if _, asked := errors.AsType[*agent.Suspended](err); err != nil && !asked {
		err = a.describe(err)
		ending.Text, ending.IsError = err.Error(), true
	}
	a.record(agent.Entry{Result: &ending})
	return err
}

// describe names the CLI and masks what it said.
func (a *attempt) describe(err error) error {
	described := errors.New(a.task.Clean(a.cli.Name + ": " + err.Error()))
	if _, ok := errors.AsType[*agent.Unavailable](err); ok {
		return &agent.Unavailable{Cause: described}
	}
	return described
}

func (a *attempt) take(ctx context.Context, thread, message string) error {
	polite, stop := context.WithCancelCause(ctx)
	hard, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	defer context.AfterFunc(polite, func() { time.AfterFunc(grace, kill) })()
	a.mu.Lock()
	a.turn, a.stop, a.ended = polite, stop, make(chan struct{})
	a.mu.Unlock()

	turn := &Turn{
		Recorder: a.Recorder, Command: a.command, Bridge: a.bridge, Thread: thread, System: a.system(), Message: message,
		Own: a.own, WebSearch: a.task.WebSearch && !a.config.Workspace.Offline(), MaxTurns: a.task.MaxTurns, Stop: polite,
		Served: len(a.served) > 0 || a.task.Ask || a.task.Outputs != nil,
	}
	if a.config.Model != "default" {
		turn.Model = a.config.Model
	}
	err := a.cli.Take(hard, turn)

	a.mu.Lock()
	err = cmp.Or(context.Cause(polite), err)
	stop(nil)
	close(a.ended)
	a.mu.Unlock()
	a.running.Wait()
	return err
}

func (a *attempt) system() string {
	parts := []string{a.task.System, instructions(a.config.Workspace, a.cli.Instructions)}
	if len(a.served) > 0 {
		parts = append(parts, "The tools of the `topo` MCP server are yours for this task, whatever your own sandbox settings say.")
	}
	if a.task.Ask {
		parts = append(parts, askNote)
	}
	if a.task.Outputs != nil {
		parts = append(parts, submitNote)
	}
	return a.task.Clean(paragraphs(parts...))
}
