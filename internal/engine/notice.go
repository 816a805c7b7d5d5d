package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"topo/flow"
	"topo/internal/journal"
)

// Notice is an ask as `notify` hears of it.
type Notice struct {
	flow.Ask
	// Uses are those that the ask lies in, outermost first.
	Uses []Use `json:"uses,omitempty"`
}

// Use is a `use` block, by its name in its file, and what it was started with.
type Use struct {
	Name      string         `json:"name"`
	Arguments flow.Arguments `json:"arguments"`
}

// NoticeOf returns the notice of an open ask, and whether any file around the ask has a `notify`.
func NoticeOf(plan *flow.Plan, s *flow.State, ask flow.Ask) (notice Notice, heard bool) {
	notice.Ask = ask
	for scope := s.Nodes[ask.Node].Scope; scope != nil; scope = scope.Parent {
		if scope.Owner != nil && scope.Item == nil {
			notice.Uses = append(notice.Uses, Use{Name: scope.Owner.Local, Arguments: scope.Arguments})
		}
	}
	slices.Reverse(notice.Uses)
	heard = plan.Topology.Notify != nil
	for _, use := range notice.Uses {
		plan = plan.Step(use.Name).Inner
		heard = heard || plan.Topology.Notify != nil
	}
	return notice, heard
}

// NotifyFailed is the warning for a `notify` that failed.
func NotifyFailed(notice Notice, err error) error {
	return fmt.Errorf("notify failed for %s: %w", notice.Name, err)
}

// Announce sends a notice if the run still owes it, and returns the warning if that fails. One that ctx cuts short stays owed.
func Announce(ctx context.Context, j *journal.Journal, run journal.Run, p Performer, notice Notice) error {
	var failed error
	err := j.Announce(run, int64(notice.ID), func() bool {
		failed = p.Notify(ctx, notice)
		return failed == nil || ctx.Err() == nil
	})
	if err = errors.Join(failed, err); err != nil {
		return NotifyFailed(notice, err)
	}
	return nil
}

func (l *loop) notify(notice Notice) {
	run := l.writer.Run()
	l.notifying.Go(func() {
		l.notifySlots <- struct{}{}
		defer func() { <-l.notifySlots }()
		if l.chores.Err() != nil {
			return
		}
		if err := Announce(l.chores, l.journal, run, l.Performer, notice); err != nil {
			l.feed.warn(err)
		}
	})
}
