package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// DefaultMaxTurns bounds the model calls of a Task that sets no MaxTurns.
const DefaultMaxTurns = 100

// Loop is the Runner for API models.
type Loop struct {
	Model Model
	// Backoff is the first wait after a transient fault. The default is half a second.
	Backoff time.Duration
	// Memory, if set, spares each of a dialogue's attempts the reading of all the earlier ones.
	Memory *Memory
}

// Memory is the fold of a log as a finished attempt left it. It must be emptied if the log changes in any way but by growing.
type Memory struct {
	dialogue dialogue
}

// run is one call of Loop.Run.
type run struct {
	loop Loop
	task Task
	dialogue
	direction Direction
	// unsynced is true while the log holds something that must not be lost or paid for twice.
	unsynced bool
}

// Run implements Runner. It does not sync its last entries: they are stored with the attempt's ending.
func (l Loop) Run(ctx context.Context, task *Task) (Result, error) {
	r := l.newRun(task)
	if err := r.takeTurns(ctx); err != nil {
		return Result{}, err
	}
	if l.Memory != nil {
		l.Memory.dialogue = r.dialogue
	}
	if r.hasOutputs() {
		return Result{Text: r.text, Outputs: []byte(r.submitted)}, nil
	}
	return Result{Text: r.text}, nil
}

// newRun is not inlined, so that the run lies on the heap: a call in flight then fits a stack of 8 KiB.
//
//go:noinline
func (l Loop) newRun(task *Task) *run {
	r := &run{loop: l, task: *task}
	if m := l.Memory; m != nil {
		if m.dialogue.attempt < task.Attempt {
			r.dialogue, r.progress = m.dialogue, progress{}
		}
		// A call that fails may leave in the dialogue what the log does not have.
		*m = Memory{}
	}
	return r
}

func (r *run) hasOutputs() bool { return r.task.Outputs != nil && r.submitted != "" }

func (r *run) takeTurns(ctx context.Context) error {
	if err := r.restore(ctx); err != nil {
		return err
	}
	for {
		if err := r.runCalls(ctx); err != nil || r.hasOutputs() {
			return err
		}
		if done, err := r.decide(ctx); err != nil || done {
			return err
		}
		if limit := cmp.Or(r.task.MaxTurns, DefaultMaxTurns); r.turns >= limit {
			return fmt.Errorf("the model did not finish in %d turns (max-turns)", limit)
		}
		if err := r.callModel(ctx); err != nil {
			return err
		}
	}
}

// restore folds the log, and begins the attempt unless that has entries of it.
func (r *run) restore(ctx context.Context) error {
	task := &r.task
	entries, err := task.Log.Entries()
	if err != nil {
		return &Unavailable{fmt.Errorf("reading the dialogue: %w", err)}
	}
	r.direction = Direction{System: task.System, Tools: task.Tools, Confirm: task.Confirm, WebSearch: task.WebSearch}
	entries = entries[r.applied:]
	r.attempt, r.messages = task.Attempt, slices.Grow(r.messages, len(entries)+2)
	for _, entry := range entries {
		r.apply(entry)
	}
	if !r.begun {
		r.begin()
	}
	if task.Steer != nil && len(r.open) > 0 {
		r.direction, err = task.Steer(ctx, Step{Turn: r.turns, Pending: true})
	}
	return err
}

func (r *run) begin() {
	r.abandonCalls()
	if prompt := r.task.Clean(r.task.Prompt); prompt != r.prompt || blank(r.task.Feedback) {
		r.tell(User, FromPrompt, prompt)
	}
	r.tell(User, FromFeedback, r.task.Clean(r.task.Feedback))
}

// decide says whether the attempt is done, and otherwise prepares the next call.
func (r *run) decide(ctx context.Context) (done bool, err error) {
	reply := r.unheeded
	switch {
	case r.stuck != "":
		return false, fmt.Errorf("the same call of %s failed %d times: %s", r.stuck, repeatLimit, Clip(r.stuckOn, 1000))
	case reply == nil:
	case reply.Stop == Refused:
		return false, errors.New("the model refused: " + cmp.Or(Clip(reply.Text, 1000), "it gave no reason"))
	case reply.Stop == Malformed:
		// As with a failing call, the third is the failure.
		err = r.remind(r.faults-1, "the server could not parse the model's tool call three times in a row",
			"Your tool call could not be parsed, so it was not run. Make it again, with one valid JSON object as its arguments.")
	case reply.Stop == Truncated:
		cuts := r.faults
		// A local server also cuts a reply where the context window ends.
		if cuts == 2 && r.makeRoom() {
			cuts--
		}
		err = r.remind(cuts, "the model's reply was cut at its output limit (max_tokens) twice in a row",
			"Your reply was cut at the output limit, and no tool call in it was run. Give a whole reply that is shorter, or work in smaller steps.")
	case r.task.Steer != nil:
	case r.task.Outputs != nil:
		err = r.remind(max(r.silences, r.faults), "the model ended without calling "+SubmitName+", so its outputs are missing",
			"You have not handed in your result. Call the tool "+SubmitName+" with it now.")
	case blank(reply.Text):
		err = r.remind(r.faults, "the model gave an empty reply twice in a row", "Your reply was empty. Give your answer now.")
	default:
		return true, nil
	}
	if err != nil || r.task.Steer == nil {
		return false, err
	}
	return r.steer(ctx)
}

// remind gives the model one more chance at a fault, and fails at the second.
func (r *run) remind(count int, failure, reminder string) error {
	if count > 1 {
		return errors.New(failure)
	}
	r.tell(User, FromLoop, reminder)
	return nil
}

func (r *run) steer(ctx context.Context) (stop bool, err error) {
	step := Step{Turn: r.turns}
	if r.unheeded != nil {
		step.Replied, step.Text = true, r.unheeded.Text
	}
	if r.direction, err = r.task.Steer(ctx, step); err != nil {
		return false, err
	}
	for _, words := range r.direction.Say {
		r.tell(Assistant, FromSteer, r.task.Clean(words))
	}
	return r.direction.Stop, nil
}

// tell logs a message that can be written again after a crash, and so needs no sync.
func (r *run) tell(role Role, origin Origin, text string) {
	if !blank(text) {
		r.note(Entry{Message: &Message{Role: role, Origin: origin, Text: text}})
	}
}

func (r *run) note(entry Entry) {
	entry.Attempt = r.task.Attempt
	r.task.Log.Append(entry)
	r.apply(entry)
}

// record logs what has to be on disk before the next effect starts.
func (r *run) record(entry Entry) {
	r.note(entry)
	r.unsynced = true
}

func (r *run) sync() error {
	if !r.unsynced {
		return nil
	}
	if err := r.task.Log.Sync(); err != nil {
		return &Unavailable{fmt.Errorf("storing the dialogue: %w", err)}
	}
	r.unsynced = false
	return nil
}
