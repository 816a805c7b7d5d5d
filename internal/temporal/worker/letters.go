package worker

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"

	"topo/flow"
	"topo/internal/backend"
	"topo/internal/backend/local"
	"topo/internal/engine"
	"topo/internal/journal"
	"topo/internal/temporal"
	"topo/internal/temporal/folder"
)

// cancelledInTemporal stands for a letter when the workflow is cancelled with Temporal's own tools.
const cancelledInTemporal = "cancelled in Temporal"

// validate keeps out of the history any update that is not a well-formed, signed letter in the run's folder.
func (w *Worker) validate(run folder.Name, name string) error {
	dir, err := w.folderOf(run)
	if err != nil {
		return err
	}
	letter, err := folder.Read[temporal.Letter](dir, name)
	if err != nil {
		return temporal.Refuse("the request is not in the run's shared folder: %v", err)
	}
	kinds := []bool{letter.Begin != nil, len(letter.Decisions) > 0, letter.Cancel, letter.Interrupt, letter.Unattended}
	switch {
	case letter.By == "":
		return temporal.Refuse("the request has no decider's name")
	case len(slices.DeleteFunc(kinds, func(set bool) bool { return !set })) != 1:
		return temporal.Refuse("the worker on %s does not know that kind of request; upgrade it", w.machine)
	case len(letter.Decisions) > temporal.MaxDecisions:
		return temporal.Refuse("a request holds at most %d decisions", temporal.MaxDecisions)
	}
	return nil
}

// read acts on a letter, and replies to it.
func (s *stepper) read(name string) {
	reply := temporal.Reply{Letter: name, Execution: s.in.Execution}
	letter, err := temporal.Letter{By: "Temporal", Cancel: true}, error(nil)
	if name != cancelledInTemporal {
		letter, err = folder.Read[temporal.Letter](s.dir, name)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = errors.New("the request was withdrawn")
	case err != nil:
	case letter.Begin != nil:
		err = s.begin(letter.Begin)
	case s.count == 0:
		err = errors.New("the run has not started")
	case letter.Cancel:
		err = s.cancel(letter.By)
	case len(letter.Decisions) > 0:
		reply.Receipts, err = s.decideAll(letter)
	case s.Session == nil:
	case letter.Interrupt:
		s.interrupt(letter.By)
	case letter.Unattended:
		s.Session.Unattended = true
	}
	reply.Refusal = refusalOf(err)
	s.Replies = append(s.Replies, reply)
}

func refusalOf(err error) *backend.Refusal {
	if err == nil {
		return nil
	} else if refusal, ok := errors.AsType[*backend.Refusal](local.Translate(err)); ok {
		return refusal
	} else if _, words, ok := temporal.Said(err); ok {
		return &backend.Refusal{Reason: words}
	}
	return &backend.Refusal{Reason: err.Error()}
}

func (s *stepper) begin(b *temporal.Begin) error {
	if s.Session != nil {
		return temporal.Running(s.in.Run.ID)
	}
	var event flow.Event
	if b.Start != nil {
		entry := folder.Entry{Name: s.in.Run, Dir: b.Start.Dir, Started: time.Now()}
		if free, err := s.worker.link.Root.Register(entry); err != nil {
			return err
		} else if !free {
			return journal.Taken(entry.ID)
		}
		event = *b.Start
	} else if s.count == 0 {
		return errors.New("the run has not started")
	} else if event = b.Resume; b.Resume.Reload != nil {
		b.Resume.Reload.Old = s.ready.Plan
	}
	s.recoverFlights()
	ready, machine := s.ready, s.machine
	err := s.use(b.Created(s.state.RunCreated))
	if err == nil {
		err = s.takeOver(event, b.Session)
	}
	if err != nil {
		s.ready, s.machine = ready, machine
	}
	return err
}

func (s *stepper) takeOver(first flow.Event, session temporal.Session) error {
	if _, err := s.decide(first); err != nil {
		return err
	}
	s.Session, s.arrived = &session, slices.Sorted(maps.Keys(s.state.Asks))
	return nil
}

// cancel counts once however often it comes, so that two people who cancel do not cut the finally blocks short.
func (s *stepper) cancel(by string) error {
	event := flow.Interrupt{By: by, Cancel: true}
	if s.Session == nil {
		s.recoverFlights()
		return s.takeOver(event, temporal.Session{Unattended: true, Cancelling: true, Interrupts: 1})
	} else if s.Session.Cancelling {
		return nil
	}
	_, err := s.decide(event)
	if err == nil {
		s.Session.Cancelling, s.Session.Interrupts = true, s.Session.Interrupts+1
	}
	return err
}

func (s *stepper) interrupt(by string) {
	s.Session.Interrupts++
	s.kill = s.Session.Interrupts > 1
	s.tell(flow.Interrupt{By: by})
}

// decideAll refuses a letter as a whole if any of its decisions is malformed.
func (s *stepper) decideAll(letter temporal.Letter) (receipts []backend.Receipt, err error) {
	decisions := make([]engine.Decision, len(letter.Decisions))
	for i, d := range letter.Decisions {
		var ask flow.Ask
		if open := s.state.Asks[d.Ask]; open != nil {
			ask = *open
		}
		decisions[i], err = local.Sign(d, letter.By, ask, func() (flow.Result, error) {
			if ask.ID == 0 {
				return flow.Result{}, errors.New("the gate does not wait any more")
			}
			return s.ready.Performer.Edited(ask, d.Edit.Content)
		})
		if err != nil {
			return nil, err
		}
	}
	for _, d := range decisions {
		receipt := s.resolve(d.Masked(s.ready.Performer))
		receipt.Live = s.Session != nil
		receipts = append(receipts, backend.Receipt(receipt))
	}
	return receipts, nil
}

// resolve decides, once it has seen what a gate to approve shows now.
func (s *stepper) resolve(d engine.Decision) engine.Receipt {
	var capture flow.Outcome
	if job, bound := d.Recapture(s.machine); bound {
		// A worker without the workspace would find every file gone, and let the approval lapse.
		if err := s.worker.seesWorkspace(s.state.RunCreated); err != nil {
			return engine.Receipt{Refused: refusalOf(err).Reason}
		}
		capture = *s.ready.Performer.Perform(s.ctx, &job, engine.Hooks{})
	}
	return d.Resolve(s.state, s.dir.Texts, capture, s.decide)
}
