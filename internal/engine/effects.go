package engine

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"topo/flow"
	"topo/internal/agent"
	"topo/internal/journal"
	"topo/internal/shell"
)

func (l *loop) performQuick(id flow.ID) {
	outcome := flow.Outcome{Landing: flow.Unstarted}
	if Wanted(l.state, id) {
		outcome = *l.Performer.Perform(l.base, new(l.machine.Job(id)), Hooks{})
	}
	outcome.ID = id
	l.tell(outcome)
}

// withdrawUnwanted answers the effects that were given up before they could start.
func (l *loop) withdrawUnwanted() bool {
	var unwanted []flow.ID
	l.next.began = slices.DeleteFunc(l.next.began, func(id flow.ID) bool {
		if !Wanted(l.state, id) {
			unwanted = append(unwanted, id)
		}
		return !Wanted(l.state, id)
	})
	for _, id := range unwanted {
		l.tell(flow.Outcome{ID: id, Landing: flow.Unstarted})
	}
	return len(unwanted) > 0
}

// start performs an effect whose beginning is on disk.
func (l *loop) start(id flow.ID) {
	ctx, cancel := context.WithCancel(shell.WithTag(l.base, Tag(l.state.UID, id)))
	l.running[id] = cancel
	job := new(l.machine.Job(id))
	log := &dialogueLog{loop: l, run: l.writer.Run(), effect: &job.Effect}
	ctx, traced := l.trace.Effect(ctx, job.Effect)
	l.delegate(func() {
		outcome := l.perform(ctx, job, log)
		traced(outcome)
		outcome.ID = id
		cancel()
		l.mail.put(func(l *loop) {
			delete(l.running, id)
			l.record(log.take())
			l.tell(*outcome)
		})
	})
}

// delegate prefers a goroutine that has done such work before, since its stack has grown already.
func (l *loop) delegate(work func()) {
	select {
	case l.idle <- work:
	default:
		go func() {
			for ; work != nil; work = l.awaitWork() {
				work()
			}
		}()
	}
}

// awaitWork returns nil if enough wait already: the stacks of a fan-out's thousands go to those still at work.
func (l *loop) awaitWork() func() {
	const maxIdlers = 32
	defer l.idlers.Add(-1)
	if l.idlers.Add(1) > maxIdlers {
		return nil
	}
	return <-l.idle
}

func (l *loop) perform(ctx context.Context, job *flow.Job, log *dialogueLog) *flow.Outcome {
	if ctx.Err() != nil {
		return &flow.Outcome{Landing: flow.Unstarted}
	}
	if job.Kind == flow.DoDelay {
		select {
		case <-time.After(time.Until(job.Until)):
			return &flow.Outcome{}
		case <-ctx.Done():
			return &flow.Outcome{Landing: flow.Cut}
		}
	}
	id, live := job.ID, l.texts.Live(job.ID)
	defer live.Close()
	return l.Performer.Perform(ctx, job, Hooks{
		Log:     log,
		MayCall: func() bool { return !l.overBudget.Load() },
		OnText: func(text string) {
			live.Add(text)
			l.feed.lossy(text, func(o Observer) { o.Text(id, text) })
		},
		OnActivity: func(line string) { l.feed.lossy(line, func(o Observer) { o.Activity(id, line) }) },
	})
}

// dialogueLog is the agent.Log of one effect.
type dialogueLog struct {
	loop   *loop
	run    journal.Run
	effect *flow.Effect

	mu       sync.Mutex
	unsynced logPart
	// stored is read once, before this effect adds to the dialogue.
	read   sync.Once
	stored []agent.Entry
	err    error
}

// logPart is entries with their bill, which go into one commit.
type logPart struct {
	entries []journal.Entry
	bill    flow.Bill
	err     error
}

func (d *dialogueLog) Entries() ([]agent.Entry, error) {
	d.read.Do(func() {
		if d.effect.Dialogue == 0 {
			return
		}
		var entries []journal.Entry
		entries, d.err = d.loop.journal.Entries(d.run, journal.EntryFilter{Dialogue: int64(d.effect.Dialogue)})
		d.stored = make([]agent.Entry, len(entries))
		for i := 0; i < len(entries) && d.err == nil; i++ {
			d.err = json.Unmarshal(entries[i].Body, &d.stored[i])
		}
	})
	return d.stored, d.err
}

func (d *dialogueLog) Append(entry agent.Entry) {
	_, _ = d.Entries() // its error is for its own caller
	body, err := json.Marshal(entry)
	d.mu.Lock()
	defer d.mu.Unlock()
	part := &d.unsynced
	if err != nil {
		part.err = err
	}
	part.entries = append(part.entries, journal.Entry{Dialogue: int64(DialogueOf(*d.effect)), Node: d.effect.Node, Body: body})
	if u := entry.Usage; u != nil {
		part.bill = flow.Bill{Node: d.effect.Node, Usage: part.bill.Usage.Plus(UsageOf(u))}
	}
}

func (d *dialogueLog) take() logPart {
	d.mu.Lock()
	defer d.mu.Unlock()
	part := d.unsynced
	d.unsynced = logPart{}
	return part
}

func (d *dialogueLog) Sync() error {
	synced := make(chan error, 1)
	// The loop takes the entries, so those of two Syncs at once stay in order.
	d.loop.mail.put(func(l *loop) {
		l.record(d.take())
		l.next.syncs = append(l.next.syncs, synced)
	})
	return <-synced
}

func (l *loop) record(part logPart) {
	l.fail(part.err)
	l.next.batch.Entries = append(l.next.batch.Entries, part.entries...)
	if part.bill.Usage != (flow.Usage{}) {
		l.tell(part.bill)
	}
}
