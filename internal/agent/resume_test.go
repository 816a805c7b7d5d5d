package agent_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"topo/internal/agent"
)

func (b *bench) waits(t *testing.T, want string) agent.Question {
	t.Helper()
	suspended, ok := errors.AsType[*agent.Suspended](b.ends(t, want))
	if !ok {
		t.Fatal("not suspended")
	}
	return suspended.Question
}

func TestEveryQuestionNeedsItsOwnAnswer(t *testing.T) {
	t.Parallel()
	b := newBench(`Ask {"question":"Where?"} | Do {"n":1}`, `Do {"n":2}`, "done")
	b.task.Ask, b.task.Confirm = true, []string{"do"}
	b.task.Answer = &agent.Answer{Key: b.waits(t, "Where?").Key, Text: "staging", Yes: true}
	b.waits(t, `Do {"n":1}`)
	b.task.Answer = &agent.Answer{Key: b.waits(t, `Do {"n":1}`).Key, Yes: true}
	b.task.Answer = &agent.Answer{Key: b.waits(t, `Do {"n":2}`).Key, Text: "too risky"}
	b.succeeds(t)
	b.counts(t, 3, 1)
	b.lastSent(t, "staging", 1)
	b.lastSent(t, "too risky", 1)
	if n := strings.Count(b.String(), `,"question":{`); n != 3 {
		t.Errorf("%d questions are logged", n)
	}
}

func TestAnUnknownOutcomeIsSettledByAPerson(t *testing.T) {
	t.Parallel()
	for settle, calls := range map[agent.Settlement]int{agent.Rerun: 2, agent.AssumeDone: 1} {
		b := newBench("Do {}", "done")
		ctx, cancel := context.WithCancel(t.Context())
		b.do = func(ctx context.Context) (string, error) { cancel(); return "", ctx.Err() }
		_, _ = b.run(ctx)
		if err := b.ends(t, "Do {}"); !errors.As(err, new(*agent.Unknown)) {
			t.Fatalf("got %T", err)
		}
		b.task.Settle = settle
		b.succeeds(t)
		b.counts(t, 2, calls)
	}
}

func TestAToolMayParkTheAttempt(t *testing.T) {
	t.Parallel()
	for _, parked := range []error{&agent.Suspended{}, &agent.Unknown{}, &agent.Unavailable{Cause: errors.New("down")}, agent.ErrBudget} {
		b := newBench("Do {}", "done")
		var ids []string
		b.do = func(ctx context.Context) (string, error) {
			if ids = append(ids, agent.CallID(ctx)); len(ids) == 1 {
				return "", parked
			}
			return "", nil
		}
		tools := b.task.Tools
		b.task.Tools, b.task.Steer = nil, func(_ context.Context, step agent.Step) (agent.Direction, error) {
			return agent.Direction{Tools: tools, Stop: step.Replied}, nil
		}
		if _, err := b.run(t.Context()); !errors.Is(err, parked) {
			t.Errorf("got %v, want %v", err, parked)
		}
		b.succeeds(t)
		if b.counts(t, 2, 2); ids[0] == "" || ids[0] != ids[1] {
			t.Errorf("call ids %q", ids)
		}
	}
}

// TestCrashesRepeatNothingFinished kills random dialogues in the middle of
// random calls, and compares them with the same dialogues left alone.
func TestCrashesRepeatNothingFinished(t *testing.T) {
	t.Parallel()
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var replies []string
		for turn := range random.IntN(6) {
			var calls []string
			for i := range 1 + random.IntN(3) {
				calls = append(calls, fmt.Sprintf(`%s {"n":%d%d}`, []string{"Do", "Look", "Nope"}[random.IntN(3)], turn+1, i))
			}
			replies = append(replies, strings.Join(calls, " | "))
		}
		replies = append(replies, "talk", "submit {}")
		want, got := finished(t, replies, func() bool { return false }), finished(t, replies, func() bool { return random.IntN(3) == 0 })
		if !slices.Equal(want, got) {
			t.Fatalf("seed %d:\nwant %q\ngot  %q", seed, want, got)
		}
	}
}

// finished returns the model and tool calls that came to an end, over all the crashes.
func finished(t *testing.T, replies []string, crashes func() bool) (effects []string) {
	t.Helper()
	var log disk
	// dead stops the run; what it has not synced is then thrown away.
	var dead func()
	inDo := false
	effect := func(what string) error {
		if crashes() {
			dead()
			return errors.New("crashed")
		}
		effects = append(effects, what)
		return nil
	}
	loop := agent.Loop{Model: modelFunc(func(req agent.Request) (agent.Message, error) {
		inDo = false
		return reply(replies[len(req.Messages)/2]), effect(fmt.Sprint(req.Messages))
	})}
	task := agent.Task{Prompt: "p", Outputs: &agent.Outputs{}, Log: &log}
	for _, name := range []string{"Do", "Look"} {
		task.Tools = append(task.Tools, tool{name, name == "Look", func(_ context.Context, arguments string) (string, error) {
			inDo = name == "Do"
			return "ok", effect(name + arguments)
		}})
	}
	for {
		ctx, cancel := context.WithCancel(t.Context())
		dead = cancel
		_, err := loop.Run(ctx, &task)
		cancel()
		if err == nil {
			return effects
		}
		log.pending, task.Settle = nil, agent.Unsettled
		if inDo {
			if _, err := loop.Run(t.Context(), &task); !errors.As(err, new(*agent.Unknown)) {
				t.Fatalf("after a crash in Do: %v", err)
			}
			task.Settle = agent.Rerun
		} else if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
}
