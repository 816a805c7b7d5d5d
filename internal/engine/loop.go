package engine

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"topo/flow"
	"topo/internal/journal"
	"topo/internal/shell"
	"topo/internal/store"
	"topo/internal/telemetry"
)

// loop owns the machine and the writer. Only its own goroutine touches them.
type loop struct {
	*Run
	Config
	machine *flow.Machine
	texts   *store.Store
	feed    *feed
	trace   *telemetry.Run
	// mayDrive is false while the lock is only borrowed; driving is true once the machine may begin effects.
	mayDrive, driving bool
	interrupts        int
	cancelling, ended bool
	// failure is why nothing more can be recorded.
	failure error

	// base outlives interrupts, since finally blocks start after one.
	base context.Context
	// chores is the context of recaptures and notifications. Its end also kills what is being stopped.
	chores context.Context
	hurry  context.CancelFunc

	next turn
	// running holds the effects that have a goroutine, and capturing counts the requests that have one.
	running    map[flow.ID]context.CancelFunc
	capturing  int
	overBudget atomic.Bool
	// idle hands work to a goroutine that has just finished some.
	idle   chan func()
	idlers atomic.Int64

	asks askBook
	// notifying counts notifications, of which notifySlots lets only a few run at once.
	notifying   sync.WaitGroup
	notifySlots chan struct{}
}

// turn is what goes into the next commit, and what follows it.
type turn struct {
	records []flow.Record
	batch   journal.Batch
	// quick and began are effects that are not yet performed, and cancelled those to stop.
	quick, began, cancelled []flow.ID
	syncs                   []chan<- error
	after                   []func()
}

const maxNotifying = 8

func newLoop(ctx context.Context, r *Run, c Config) *loop {
	l := &loop{
		Run: r, Config: c, machine: flow.NewMachine(c.Plan, r.state), texts: r.journal.Store(r.writer.Run()),
		feed: newFeed(c.Observer), running: map[flow.ID]context.CancelFunc{}, asks: newAskBook(r.state),
		idle: make(chan func()), notifySlots: make(chan struct{}, maxNotifying), trace: telemetry.NewRun(ctx, r.state),
	}
	force, hurry := context.WithCancel(context.WithoutCancel(ctx))
	l.base = shell.WithForce(context.WithoutCancel(ctx), force.Done())
	l.chores, l.hurry = shell.WithForce(force, force.Done()), hurry
	return l
}

func now() time.Time { return time.Now().Round(0) }

// takeOver starts to drive the run. No process is behind the effects that are in flight, though their children may be.
func (l *loop) takeOver(first flow.Event) error {
	if lost := l.state.Flights(); len(lost) > 0 {
		tags := make([]string, len(lost))
		for i, flight := range lost {
			tags[i] = Tag(l.state.UID, flight.ID)
		}
		if err := shell.KillTagged(tags); err != nil {
			return fmt.Errorf("processes that outlived the last attempt could not be stopped: %w", err)
		}
		l.texts.Sweep()
	}
	if _, err := l.decide(first); err != nil {
		return err
	}
	l.driving = true
	l.adoptAsks()
	return nil
}

func (l *loop) run(begin func(*loop) error) error {
	defer func() { l.ended = true }()
	if err := begin(l); err != nil {
		// A refused event may have yielded facts all the same.
		if l.commit(); l.failure != nil {
			return l.failure
		}
		return err
	}
	if !l.writer.New() {
		l.readInbox()
	}
	for watching := false; ; watching = true {
		l.readMail()
		l.settle()
		l.parkIfIdle()
		if l.commit(); l.failure != nil {
			l.abandon()
			return l.failure
		}
		if len(l.running) == 0 && l.capturing == 0 && (!l.driving || l.state.Ended != nil) {
			return nil
		}
		if !watching {
			l.writer.Watch(func() { l.mail.put((*loop).readInbox) })
		}
		l.awaitMail()
	}
}

// awaitMail lets more share the next commit, for a moment, while effects
// end faster than they are committed and enough are left to keep the cores busy.
func (l *loop) awaitMail() {
	const moment = 3 * time.Millisecond
	select {
	case <-l.mail.ready:
	default:
		<-l.mail.ready
		return
	}
	crowded := func() bool { return len(l.running)-len(l.next.syncs) > 3*runtime.NumCPU() }
	if l.readMail(); !crowded() {
		return
	}
	for over := time.After(moment); crowded(); {
		select {
		case <-l.mail.ready:
			l.readMail()
		case <-over:
			return
		}
	}
}

func (l *loop) readMail() {
	for _, handle := range l.mail.take() {
		handle(l)
	}
}

// decide gives the machine an event and notes what its facts call for.
func (l *loop) decide(event flow.Event) ([]flow.Record, error) {
	records, err := l.machine.Decide(now(), event)
	l.next.records = append(l.next.records, records...)
	for _, record := range records {
		switch fact := record.Fact.(type) {
		case *flow.Began:
			if fact.Kind.Quick() {
				l.next.quick = append(l.next.quick, fact.ID)
			} else {
				l.next.began = append(l.next.began, fact.ID)
			}
		case *flow.Cancelled:
			l.next.cancelled = append(l.next.cancelled, fact.IDs...)
		default:
			l.asks.note(fact)
		}
	}
	return records, err
}

// tell is decide for an event whose refusal only means that it came too late.
func (l *loop) tell(event flow.Event) { _, _ = l.decide(event) }

// settle does all that needs no waiting, so that it shares the commit.
func (l *loop) settle() {
	for l.failure == nil {
		if len(l.next.quick) > 0 {
			id := l.next.quick[0]
			l.next.quick = l.next.quick[1:]
			l.performQuick(id)
		} else if !l.greetAsks() && !l.withdrawUnwanted() {
			return
		}
	}
}

// parkIfIdle ends a run in which nothing is at work and nobody can be asked.
func (l *loop) parkIfIdle() {
	idle := func() bool {
		return l.failure == nil && l.driving && l.state.Ended == nil && len(l.state.Flying) == 0 && l.capturing == 0 &&
			(l.unattended.Load() || !Answerable(l.state))
	}
	if !idle() {
		return
	}
	if !l.writer.New() {
		l.readInbox()
		l.settle()
	}
	if idle() {
		l.tell(flow.Park{})
		l.settle()
	}
	if idle() {
		l.fail(ErrStuck)
	}
}

func (l *loop) fail(err error) {
	if l.failure == nil {
		l.failure = err
	}
}

// commit stores the turn, and only then lets anyone act on it.
func (l *loop) commit() {
	l.bookAsks()
	t := l.next
	l.next = turn{}
	if l.failure == nil {
		l.fail(l.store(t))
	}
	l.overBudget.Store(l.machine.OverBudget(now()))
	for _, synced := range t.syncs {
		synced <- l.failure
	}
	if l.failure != nil {
		return
	}
	l.trace.Facts(t.records)
	l.feed.facts(t.records)
	for _, id := range t.cancelled {
		if cancel := l.running[id]; cancel != nil {
			cancel()
		}
	}
	for _, id := range t.began {
		l.start(id)
	}
	for _, do := range t.after {
		do()
	}
}

func (l *loop) store(t turn) (err error) {
	if len(t.records)+len(t.batch.Entries)+len(t.batch.Replies) == 0 {
		return nil
	}
	if t.batch.Facts, err = journal.Encode(t.records); err != nil {
		return err
	}
	t.batch.Summary = journal.Summarize(l.state)
	return l.writer.Commit(t.batch)
}

// abandon stops all work of a run that cannot be recorded. On disk it stands as after a crash.
func (l *loop) abandon() {
	for _, cancel := range l.running {
		cancel()
	}
	for len(l.running) > 0 || l.capturing > 0 {
		<-l.mail.ready
		l.readMail()
		l.commit()
	}
}

func (l *loop) interrupt(by string) {
	l.interrupts++
	if l.interrupts > 1 || l.ended || !l.driving {
		l.hurry()
	}
	if l.driving && !l.ended && l.state.Ended == nil {
		l.tell(flow.Interrupt{By: by})
	}
}

// finish waits, with the lock free, for notifications and then for the observer.
func (l *loop) finish() {
	defer l.hurry()
	l.asks.stopTimers()
	close(l.idle)
	notified := make(chan struct{})
	go func() {
		l.notifying.Wait()
		close(notified)
	}()
	for {
		select {
		case <-notified:
			l.feed.close()
			return
		case <-l.mail.ready:
			l.readMail()
		}
	}
}
