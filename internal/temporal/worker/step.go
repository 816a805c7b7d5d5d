package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"time"

	"topo/flow"
	"topo/internal/engine"
	"topo/internal/temporal"
	"topo/internal/temporal/folder"
)

// These keep a run well within Temporal's limits, which docs/temporal.md lists.
const (
	maxActive        = 1500
	maxOrdersPerTurn = 100
	maxHistoryBytes  = 8 << 20
	maxUpdates       = 1000
	inlineFacts      = 32 << 10
	inlineJobs       = 2 << 10
	asksPerNotice    = 8
)

// stepInput is not recorded, and never leaves the process.
type stepInput struct {
	temporal.Input
	mail
	Execution string
	Sealed    int64
	Tail      []flow.Text
	// Active is sorted, and names the effects that have an activity.
	Active                           []flow.ID
	Notifying                        bool
	Events, Bytes, Updates, Stopping int
}

// stepper is one step. Nothing that it decides counts until its turn is in the history.
type stepper struct {
	*desk
	worker *Worker
	in     *stepInput
	dir    folder.Run
	ctx    context.Context //nolint:containedctx // it lives for one call

	temporal.Turn
	records []flow.Record
	// quick holds effects that are yet to be performed, and arrived asks that are yet to be greeted.
	quick, arrived []flow.ID
	// asked holds the asks that this step opened, and begun the effects that it began.
	asked []flow.ID
	begun map[flow.ID]bool
	// orders holds, for each effect without an activity, the worker that has it or "".
	orders map[flow.ID]string
	// lying counts, for each queue, the activities that no worker has begun. crowded is true if that held an effect back.
	lying         map[string]int
	crowded, kill bool
	err           error
}

func (w *Worker) step(ctx context.Context, in *stepInput) (*temporal.Turn, error) {
	dir, err := w.folderOf(in.Run)
	if err != nil {
		return nil, err
	}
	s := &stepper{worker: w, in: in, dir: dir, ctx: ctx, begun: map[flow.ID]bool{}, orders: map[flow.ID]string{}}
	if in.Session != nil {
		s.Session = new(*in.Session)
	}
	if err := s.sit(); err != nil {
		return nil, err
	}
	s.Warnings = in.Warnings
	s.countLying()
	for _, l := range in.Landings {
		s.land(l)
	}
	for _, id := range in.Spenders {
		if flight := s.state.Flying[id]; flight != nil && flight.Kind == flow.DoAttempt {
			s.bill(flight.Effect, time.Now())
		}
	}
	for _, name := range in.Letters {
		s.settle()
		s.read(name)
	}
	s.settle()
	if s.finish(); s.err != nil {
		return nil, s.err
	}
	if s.stamp = s.Stamp; !s.Over {
		w.desks.put(in.Run.UID, s.desk)
	}
	return &s.Turn, nil
}

// sit takes the desk that stands after the last recorded turn, or rebuilds it.
func (s *stepper) sit() (err error) {
	if s.desk = s.worker.desks.take(s.in.Run.UID); s.desk == nil {
		s.desk = &desk{}
	}
	if s.stamp == "" || s.stamp != s.in.Stamp {
		if s.desk, err = s.worker.rebuild(s.ctx, s.dir, s.in, s.archived); err != nil {
			return err
		}
	}
	if s.From = s.count; s.machine != nil || s.count == 0 {
		return nil
	}
	if err := s.use(s.state.RunCreated); err != nil {
		return err
	}
	if s.Session != nil {
		s.tell(flow.Continue{})
	}
	return nil
}

// use gives the desk a machine, not yet driving, for a run's sources and overrides.
func (s *stepper) use(created flow.RunCreated) error {
	packed, err := folder.Pack(s.dir, created, 0)
	if err != nil {
		return err
	}
	ready, err := s.worker.open(s.in.Run, packed)
	if err != nil {
		return err
	}
	s.ready, s.machine = ready, flow.NewMachine(ready.Plan, s.state)
	return nil
}

func (s *stepper) fail(err error) { s.err = errors.Join(s.err, err) }

func (s *stepper) decide(event flow.Event) ([]flow.Record, error) {
	return s.decideAt(time.Now(), event)
}

func (s *stepper) decideAt(now time.Time, event flow.Event) ([]flow.Record, error) {
	records, err := s.machine.Decide(now, event)
	s.records = append(s.records, records...)
	for _, record := range records {
		s.note(record)
		switch fact := record.Fact.(type) {
		case *flow.Began:
			if s.begun[fact.ID] = true; fact.Kind.Quick() {
				s.quick = append(s.quick, fact.ID)
			}
		case *flow.Asked:
			s.arrived, s.asked = append(s.arrived, fact.Ask.ID), append(s.asked, fact.Ask.ID)
		}
	}
	return records, err
}

// tell is decide for an event whose refusal only means that it came too late.
func (s *stepper) tell(event flow.Event) { _, _ = s.decide(event) }

// settle does all that needs no waiting, and parks a run that can only wait for people who are not there.
func (s *stepper) settle() {
	for s.Session != nil && s.err == nil {
		before := len(s.records)
		s.performQuick()
		if len(s.records) == before {
			s.greetAsks()
		}
		if len(s.records) == before {
			s.expireAsks()
		}
		if len(s.records) == before {
			s.reviewFlights()
		}
		switch {
		case len(s.records) > before:
		case s.state.Ended != nil:
			s.Session, s.machine = nil, flow.NewMachine(s.ready.Plan, s.state)
		case len(s.state.Flying) > 0 || !s.Session.Unattended && engine.Answerable(s.state):
			return
		default:
			if s.tell(flow.Park{}); len(s.records) == before {
				s.fail(engine.ErrStuck)
			}
		}
	}
}

func (s *stepper) performQuick() {
	for ; len(s.quick) > 0; s.quick = s.quick[1:] {
		outcome := flow.Outcome{Landing: flow.Unstarted}
		if engine.Wanted(s.state, s.quick[0]) {
			outcome = *s.ready.Performer.Perform(s.ctx, new(s.machine.Job(s.quick[0])), engine.Hooks{})
		}
		outcome.ID = s.quick[0]
		s.tell(outcome)
	}
}

// greetAsks casts each --approve.
func (s *stepper) greetAsks() {
	for ; len(s.arrived) > 0; s.arrived = s.arrived[1:] {
		id := s.arrived[0]
		if vote := engine.FlagVote(s.state, s.Session.Approve, id); vote != nil && s.Session.Interrupts == 0 {
			name := s.state.Asks[id].Name
			if receipt := s.resolve(engine.Decision{Ask: id, Vote: vote}); receipt.Refused != "" {
				s.warn(engine.FlagRefused(name, receipt.Refused).Error())
			}
		}
	}
}

func (s *stepper) warn(warning string) {
	const most = 20
	if len(s.Warnings) < most {
		s.Warnings = append(s.Warnings, warning)
	}
}

func (s *stepper) expireAsks() {
	var due []flow.ID
	now := time.Now()
	for id, ask := range s.state.Asks {
		if ask.Ballot.Expired(now) {
			due = append(due, id)
		}
	}
	for _, id := range slices.Sorted(slices.Values(due)) {
		s.tell(flow.Expire{Ask: id})
	}
}

// finish fills in the turn.
func (s *stepper) finish() {
	if s.err != nil {
		return
	}
	in := s.in
	s.Stamp, s.Count = rand.Text(), int64(len(s.records))
	s.Renew = in.Events >= s.worker.HistoryEvents || in.Bytes >= maxHistoryBytes || in.Updates >= maxUpdates
	if s.Session != nil {
		s.OverBudget, s.Wake = s.machine.OverBudget(time.Now()), s.nextWake()
		if s.killAll(); !s.Renew || in.Notifying {
			s.giveOrders()
		}
	}
	s.giveNotices()
	s.Over = s.Session == nil && !in.Notifying && len(in.Notices)+len(s.Notices) == 0
	if s.Count == 0 {
		return
	}
	if len(in.Tail) == 0 {
		s.fail(s.dir.MarkOpen(s.From, in.Execution))
	}
	s.Facts = pack(s, s.records, inlineFacts)
}

func pack[T any](s *stepper, value T, inline int) flow.Text {
	packed, err := folder.Pack(s.dir, value, inline)
	s.fail(err)
	return packed
}

func (s *stepper) nextWake() (wake time.Time) {
	consider := func(at time.Time) {
		if !at.IsZero() && (wake.IsZero() || at.Before(wake)) {
			wake = at
		}
	}
	consider(s.nextLook())
	for ask := range maps.Values(s.state.Asks) {
		consider(ask.Ballot.Deadline)
	}
	for flight := range maps.Values(s.state.Flying) {
		consider(flight.Until)
	}
	return wake
}

func (s *stepper) giveNotices() {
	if len(s.asked) == 0 || s.state.Cancelled() {
		return
	}
	var asks []engine.Notice
	for _, id := range s.asked {
		if ask := s.state.Asks[id]; ask != nil {
			if notice, heard := engine.NoticeOf(s.ready.Plan, s.state, *ask); heard {
				asks = append(asks, notice)
			}
		}
	}
	// However many there are, they make few notices, since those travel in the history.
	for some := range slices.Chunk(asks, max(asksPerNotice, len(asks)/100)) {
		s.Notices = append(s.Notices, temporal.Notice{Created: s.ready.packed, Asks: pack(s, some, 0)})
	}
}
