package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	defaultBackoff = 500 * time.Millisecond
	// maxDoublings caps the backoff at 64 times the first.
	maxDoublings = 6
	// patience is how many first backoffs an outage may last when ctx has no deadline.
	patience = 120
)

// callModel gets and logs one reply, through outages and a full context window.
func (r *run) callModel(ctx context.Context) error {
	var outage outage
	for {
		if err := r.sync(); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return outage.explain(ctx)
		}
		if r.task.MayCall != nil && !r.task.MayCall() {
			return ErrBudget
		}
		err := r.complete(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return outage.explain(ctx)
		}
		if transient, ok := errors.AsType[*Transient](err); ok {
			err = r.waitOut(ctx, &outage, transient)
		} else if errors.Is(err, ErrTooLong) && r.makeRoom() {
			continue
		}
		if err != nil {
			return r.cleanError(err)
		}
	}
}

// makeRoom trims old tool results, and reports whether there were any.
func (r *run) makeRoom() bool {
	count := r.nextTrim()
	if count > 0 {
		r.task.Report("the context window is full; trimming old tool results")
		r.note(Entry{Trimmed: count})
	}
	return count > 0
}

// complete does little itself, since its frame is on the stack of every call in flight.
func (r *run) complete(ctx context.Context) error {
	model := r.direction.Model
	if model == nil {
		model = r.loop.Model
	}
	request := r.request()
	var onText func(string)
	live := r.task.Masker.Writer(shown(r.task.OnText))
	if r.task.OnText != nil {
		onText = func(text string) { _, _ = io.WriteString(live, text) }
	}
	span := modelSpan(ctx, model)
	reply, err := model.Complete(ctx, request, onText)
	if reply == nil {
		reply = &Reply{}
	}
	r.endModelSpan(ctx, span, request, reply, err)
	if err == nil {
		_ = live.Close() // What it holds back of a broken reply may be half a secret, and is dropped.
	}
	r.keep(reply, err == nil)
	return err
}

func (r *run) request() *Request {
	r.giveFloor()
	return &Request{System: r.task.Clean(r.direction.System), Messages: r.messages, Tools: r.specs(), WebSearch: r.direction.WebSearch}
}

// keep logs a call's usage and, if it is whole, its reply.
func (r *run) keep(reply *Reply, whole bool) {
	var entry Entry
	if reply.Usage != (Usage{}) {
		entry.Usage = new(reply.Usage)
	}
	if whole {
		entry.Message = r.cleanReply(reply.Message)
	}
	if whole || entry.Usage != nil {
		r.record(entry)
	}
}

func (r *run) cleanReply(reply Message) *Message {
	clean := Message{Role: Assistant, Text: r.task.Clean(reply.Text), Stop: reply.Stop}
	if reply.Stop == Truncated || reply.Stop == Refused {
		return &clean // Its calls may be incomplete, and must not run.
	}
	for _, call := range reply.Calls {
		if blank(call.Arguments) {
			call.Arguments = "{}"
		}
		clean.Calls = append(clean.Calls, ToolCall{r.task.Clean(call.ID), r.task.Clean(call.Name), r.task.CleanJSON(call.Arguments)})
	}
	r.nameCalls(clean.Calls)
	if len(clean.Calls) > 0 {
		clean.Stop = ""
	}
	// Signed content cannot be masked, only left out.
	if native := reply.Native; native != nil && clean.Text == reply.Text && r.task.CleanJSON(string(native.Data)) == string(native.Data) {
		clean.Native = native
	}
	return &clean
}

// cleanError masks a provider's message, which may quote the key.
func (r *run) cleanError(err error) error {
	text := r.task.Clean(err.Error())
	if text == err.Error() {
		return err
	}
	if _, ok := errors.AsType[*Unavailable](err); ok {
		return &Unavailable{errors.New(text)}
	}
	if rest, ok := strings.CutPrefix(text, ErrTooLong.Error()); ok {
		return fmt.Errorf("%w%s", ErrTooLong, rest)
	}
	return errors.New(text)
}

// outage is a series of transient faults.
type outage struct {
	faults int
	since  time.Time
	cause  error
}

// explain blames an ended context on the provider if the time ran out during an outage.
func (o *outage) explain(ctx context.Context) error {
	if o.faults > 0 && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return o.giveUp()
	}
	return ctx.Err()
}

func (o *outage) giveUp() error {
	return &Unavailable{fmt.Errorf("%w (gave up at try %d)", o.cause, o.faults)}
}

func (r *run) waitOut(ctx context.Context, o *outage, fault *Transient) error {
	if o.faults == 0 {
		o.since = time.Now()
	}
	first := cmp.Or(r.loop.Backoff, defaultBackoff)
	wait := first << min(o.faults, maxDoublings)
	// The jitter keeps a fan-out from coming back all at once.
	wait = cmp.Or(fault.RetryAfter, wait) + rand.N(wait/4+1)
	o.faults++
	o.cause = r.cleanError(fault.Cause)
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline = o.since.Add(patience * first)
	}
	if time.Until(deadline) < wait {
		return o.giveUp()
	}
	r.task.Report(fmt.Sprintf("trying again in %s: %v", wait.Round(100*time.Millisecond), o.cause))
	if err := r.sync(); err != nil {
		return err
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return o.explain(ctx)
	}
}
