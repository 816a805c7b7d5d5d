package engine

import (
	"encoding/json"
	"slices"

	"topo/flow"
	"topo/gates"
	"topo/internal/journal"
)

// Decision is a person's word on a run. Exactly one of its pointers is set.
// Notes and answers are masked by the engine.
type Decision struct {
	// Ask is what is decided. A Cancel has none.
	Ask    flow.ID      `json:"ask,omitempty"`
	Vote   *gates.Vote  `json:"vote,omitempty"`
	Answer *flow.Answer `json:"answer,omitempty"`
	Edit   *Edit        `json:"edit,omitempty"`
	Cancel *Cancel      `json:"cancel,omitempty"`
}

// Edit replaces the work at a gate with a result that is type-checked, masked and stored.
type Edit struct {
	By     string      `json:"by"`
	Result flow.Result `json:"result"`
}

// Cancel stops a run, runs its finally blocks and takes its asks off the pending list.
type Cancel struct {
	By string `json:"by"`
}

// Receipt says what became of a Decision.
type Receipt struct {
	// Refused is why the decision did not count, or empty if it did.
	Refused string `json:"refused,omitempty"`
	// Verdict is the gate's, if the vote led to one; a refused vote may find it lapsed or expired.
	Verdict gates.Verdict `json:"verdict,omitempty"`
	// Missing is how many more people must approve.
	Missing int `json:"missing,omitempty"`
	// Live is true if a process drove the run, so that it goes on with no resume.
	Live bool `json:"live,omitempty"`
}

// request is decisions that share a commit, and the way back to who made them.
type request struct {
	decisions []Decision
	receipts  []Receipt
	// decided, if set, is called before the commit; answered, if set, is closed after it.
	decided  func([]Receipt)
	answered chan struct{}
}

func cancels(decisions []Decision) bool {
	return slices.ContainsFunc(decisions, func(d Decision) bool { return d.Cancel != nil })
}

// masked returns a copy of the decisions that is fit to store.
func masked(decisions []Decision, p Performer) []Decision {
	fit := make([]Decision, len(decisions))
	for i, d := range decisions {
		fit[i] = d.Masked(p)
	}
	return fit
}

func (l *loop) readInbox() {
	if l.ended || l.failure != nil {
		return
	}
	messages, err := l.writer.Inbox()
	l.fail(err)
	for _, message := range messages {
		req := &request{decided: func(receipts []Receipt) {
			body, err := json.Marshal(receipts)
			l.fail(err)
			l.next.batch.Replies = append(l.next.batch.Replies, journal.Message{ID: message.ID, Body: body})
		}}
		if json.Unmarshal(message.Body, &req.decisions) != nil {
			req.decisions = []Decision{{}}
		}
		// A cancel has to be driven; its sender will take the lock for that.
		if l.mayDrive || !cancels(req.decisions) {
			l.accept(req)
		}
	}
}

// accept decides a request, once it has seen what the gates to approve show now.
func (l *loop) accept(req *request) {
	if l.ended {
		return
	}
	req.decisions = masked(req.decisions, l.Performer)
	jobs := map[int]flow.Job{}
	for i, d := range req.decisions {
		if job, bound := d.Recapture(l.machine); bound {
			jobs[i] = job
		}
	}
	captures := make([]flow.Outcome, len(req.decisions))
	if len(jobs) == 0 {
		l.resolve(req, captures)
		return
	}
	l.capturing++
	go func() {
		for i, job := range jobs {
			captures[i] = *l.Performer.Perform(l.chores, &job, Hooks{})
		}
		l.mail.put(func(l *loop) {
			l.capturing--
			l.resolve(req, captures)
		})
	}()
}

func (l *loop) resolve(req *request, captures []flow.Outcome) {
	req.receipts = make([]Receipt, len(req.decisions))
	live := l.driving && l.state.Ended == nil
	for i, d := range req.decisions {
		req.receipts[i] = l.resolveOne(d, captures[i])
		req.receipts[i].Live = live
	}
	if req.decided != nil {
		req.decided(req.receipts)
	}
	if req.answered != nil {
		l.next.after = append(l.next.after, func() { close(req.answered) })
	}
}

func (l *loop) resolveOne(d Decision, capture flow.Outcome) (receipt Receipt) {
	if d.Cancel != nil {
		if err := l.cancel(d.Cancel.By); err != nil {
			receipt.Refused = err.Error()
		}
		return receipt
	}
	waited := l.state.Asks[d.Ask] != nil
	if receipt = d.Resolve(l.state, l.texts, capture, l.decide); waited && l.state.Asks[d.Ask] == nil {
		l.asks.touch(d.Ask)
	}
	return receipt
}

// cancel counts once however often it comes, so that two people who cancel do not cut the finally blocks short.
func (l *loop) cancel(by string) (err error) {
	if l.cancelling {
		return nil
	}
	if event := (flow.Interrupt{By: by, Cancel: true}); l.driving {
		_, err = l.decide(event)
	} else {
		err = l.takeOver(event)
	}
	if err == nil {
		l.cancelling = true
		l.interrupts++
	}
	return err
}
