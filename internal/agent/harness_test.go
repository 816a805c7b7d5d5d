package agent_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"topo/internal/agent"
)

// disk is a log that keeps only what was synced or ended, as JSON.
type disk struct {
	stored, pending [][]byte
	syncs           int
}

func (d *disk) Entries() ([]agent.Entry, error) {
	entries := make([]agent.Entry, len(d.stored))
	for i, line := range d.stored {
		if err := json.Unmarshal(line, &entries[i]); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (d *disk) Append(entry agent.Entry) {
	line, _ := json.Marshal(entry)
	d.pending = append(d.pending, line)
}

func (d *disk) Sync() error {
	d.syncs++
	d.end()
	return nil
}

func (d *disk) end() { d.stored, d.pending = append(d.stored, d.pending...), nil }

func (d *disk) String() string { return string(slices.Concat(d.stored...)) }

type modelFunc func(agent.Request) (agent.Message, error)

func (f modelFunc) Complete(_ context.Context, req *agent.Request, onText func(string)) (*agent.Reply, error) {
	message, err := f(*req)
	for _, r := range message.Text {
		if onText != nil {
			onText(string(r))
		}
	}
	return &agent.Reply{Message: message, Usage: agent.Usage{Input: 1}}, err
}

// reply reads "NAME ARGUMENTS | NAME ARGUMENTS" as calls without ids, and anything else as text.
func reply(line string) agent.Message {
	if !strings.HasSuffix(line, "}") {
		return agent.Message{Text: line}
	}
	var message agent.Message
	for call := range strings.SplitSeq(line, " | ") {
		name, arguments, _ := strings.Cut(call, " ")
		message.Calls = append(message.Calls, agent.ToolCall{Name: name, Arguments: arguments})
	}
	return message
}

type tool struct {
	name       string
	repeatable bool
	call       func(ctx context.Context, arguments string) (string, error)
}

func (t tool) Spec() agent.ToolSpec { return agent.ToolSpec{Name: t.name} }
func (t tool) Repeatable() bool     { return t.repeatable }
func (t tool) Call(ctx context.Context, arguments json.RawMessage) (string, error) {
	return t.call(ctx, string(arguments))
}

// bench is a task, a model that gives its replies in order and repeats the last, and the tool Do.
type bench struct {
	disk
	task  agent.Task
	model modelFunc
	// sent holds the messages of each model call as JSON, and done the arguments of each call of Do.
	sent, done []string
	do         func(context.Context) (string, error)
}

func newBench(replies ...string) *bench {
	b := &bench{do: func(context.Context) (string, error) { return "did it", nil }}
	b.model = func(req agent.Request) (agent.Message, error) {
		messages, _ := json.Marshal(req.Messages)
		b.sent = append(b.sent, req.System+string(messages))
		return reply(replies[min(len(b.sent), len(replies))-1]), nil
	}
	b.task = agent.Task{Attempt: 1, Prompt: "the task", Log: &b.disk, Tools: []agent.Tool{tool{name: "Do", call: func(ctx context.Context, arguments string) (string, error) {
		b.done = append(b.done, arguments)
		return b.do(ctx)
	}}}}
	return b
}

func (b *bench) run(ctx context.Context) (agent.Result, error) {
	defer b.end()
	return agent.Loop{Model: b.model, Backoff: time.Second}.Run(ctx, &b.task)
}

func (b *bench) succeeds(t *testing.T) agent.Result {
	t.Helper()
	result, err := b.run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (b *bench) ends(t *testing.T, want string) error {
	t.Helper()
	_, err := b.run(t.Context())
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
	return err
}

func (b *bench) lastSent(t *testing.T, want string, times int) {
	t.Helper()
	if last := b.sent[len(b.sent)-1]; strings.Count(last, want) != times {
		t.Errorf("want %q %d times in %s", want, times, agent.Clip(last, 2000))
	}
}

func (b *bench) counts(t *testing.T, modelCalls, toolCalls int) {
	t.Helper()
	if len(b.sent) != modelCalls || len(b.done) != toolCalls {
		t.Errorf("%d model calls and %d tool calls, want %d and %d", len(b.sent), len(b.done), modelCalls, toolCalls)
	}
}
