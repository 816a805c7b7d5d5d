package engine

import (
	"context"

	"topo/flow"
	"topo/internal/agent"
)

// Performer does the work of one run. Its methods are called concurrently.
type Performer interface {
	// Perform does any job but DoDelay, and reports a failure as a Landing. When
	// ctx ends it stops all that it started and then returns. The driver sets
	// the outcome's ID. A job from Machine.Recapture, or of a quick kind, gets no hooks.
	// The job is only read. Both are pointers since a copy would lie on the stack of every effect in flight.
	Perform(ctx context.Context, job *flow.Job, hooks Hooks) *flow.Outcome
	// Mask hides the run's secrets in what a person wrote.
	Mask(text string) string
	// Notify runs the `notify` of each file around an ask. It bounds its own time.
	Notify(ctx context.Context, notice Notice) error
}

// Hooks tie one effect to its driver while it runs. They match the fields of agent.Task.
type Hooks struct {
	// Log is that of the job's dialogue. The Usage of an entry is billed to the job's node.
	Log agent.Log
	// MayCall reports whether the budget allowed another model call at the last Log.Sync.
	MayCall func() bool
	// OnText takes masked output as it comes, and OnActivity a short line on each step. Neither blocks.
	OnText, OnActivity func(string)
}

// Observer watches a run. Its methods are called in order from one goroutine
// that is not the run's, so they may be slow, and may call Run.Submit.
type Observer interface {
	// Facts receives each commit once it is on disk. The records must not be changed.
	Facts(records []flow.Record)
	// Waits receives each ask that no --approve settled, those open on resume too.
	// It comes again for the same ask after a vote that left it open.
	Waits(ask flow.Ask)
	// Closed says that an ask that Waits received needs no answer any more.
	Closed(ask flow.ID)
	// Text and Activity pass on an effect's hooks, and are dropped while the observer is far behind.
	Text(effect flow.ID, text string)
	Activity(effect flow.ID, line string)
	// Warn reports what does not end the run: a refused --approve, a failed notify.
	Warn(problem error)
}
