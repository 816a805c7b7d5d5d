package chat

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"topo/flow"
	"topo/flow/conversation"
	"topo/internal/agent"
	"topo/internal/journal"
	"topo/internal/shell"
	"topo/internal/telemetry"
	"topo/topology"
)

// backoff has the loop give up on an outage after 15 seconds, since someone waits for the reply.
const backoff = 125 * time.Millisecond

// errParked sets the turn aside: what it waits for is in the record.
var errParked error = &agent.Suspended{}

// turn is one stretch of work on a turn. It is the loop's Log and its Steer.
type turn struct {
	*drive
	kit kit
	// calling is true while a reply is awaited, and streamed once some of that was shown.
	calling, streamed bool

	stop context.CancelCauseFunc
	// clock ends the turn when the agent that has it, timed, takes too long.
	clock *time.Timer
	timed *topology.Agent
}

// converse does what the machine owes until the turn ends or waits. Its error is one of the journal.
func (d *drive) converse(ctx context.Context) error {
	ctx, span := telemetry.Turn(ctx, d.record.Setup.Topology, d.run.ID, d.run.UID)
	defer span.End("")
	t := &turn{drive: d}
	working, stop := context.WithCancelCause(shell.WithTag(ctx, d.tag()))
	defer stop(nil)
	t.stop = stop
	d.watchInbox(stop)
	err := t.loop(working)
	for errors.Is(err, agent.ErrTooLong) && t.forget() {
		err = t.loop(working)
	}
	t.discard()
	t.time(nil)
	if strays := t.kit.close(d); strays != nil {
		d.notice(strays.Error())
	}
	suspended, waits := errors.AsType[*agent.Suspended](err)
	switch {
	case d.failure != nil:
		return d.failure
	case waits && d.record.state.InTurn:
		if q := suspended.Question; q.Key != "" {
			d.pend(flow.Ask{Kind: flow.AskConfirm, Name: d.record.state.Agent(), Key: q.Key, Question: q.Text})
		}
	case err != nil:
		d.giveUp(explain(working, err))
	default:
		d.tell()
	}
	d.serveInbox(ctx)
	return d.failure
}

func explain(ctx context.Context, err error) string {
	if unknown, ok := errors.AsType[*agent.Unknown](err); ok {
		return unknown.Effect + " was cut off, and it is not known whether it took effect; it was not made again"
	}
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, context.Canceled):
		return "the turn was interrupted"
	case cause != nil:
		return cause.Error()
	case errors.Is(err, agent.ErrBudget):
		return "the budget is spent; go on with a larger --budget"
	case errors.Is(err, agent.ErrTooLong):
		return "this turn is too long for the model, and later ones go on without it; send a shorter message"
	}
	return err.Error()
}

// giveUp fails the turn, if there is one.
func (d *drive) giveUp(reason string) {
	var event conversation.Event = conversation.Fail{Error: d.clean(reason)}
	if call := d.record.state.Call; call != nil && call.Tool != "" {
		event = conversation.Return{ID: call.ID, Error: d.clean(reason) + ", and it is not known whether the call took effect"}
	}
	d.fail(d.decide(event))
	d.tell()
}

func (t *turn) loop(ctx context.Context) error {
	r := t.record
	task := agent.Task{
		Attempt: int64(r.state.Turns), Prompt: r.state.Message, MaxTurns: math.MaxInt,
		Log: t, Steer: t.steer, MayCall: t.mayCall, Masker: t.rig.Masker, OnActivity: t.activity,
	}
	if t.observe != nil {
		task.OnText = t.piece
	}
	if answer := r.answer; answer != nil {
		task.Answer = &agent.Answer{Key: answer.Key, Text: answer.Text, Yes: answer.Yes}
	}
	if r.offered != nil && t.rig.Topology.Agent(r.offered.Agent).Idempotent {
		task.Settle = agent.Rerun
	}
	_, err := agent.Loop{Backoff: backoff, Memory: &t.memory}.Run(ctx, &task)
	return err
}

// steer tells the loop what the machine wants next.
func (t *turn) steer(ctx context.Context, step agent.Step) (direction agent.Direction, err error) {
	r := t.record
	if step.Pending {
		return t.direct(ctx, r.offered)
	}
	if step.Replied && step.Turn > r.heeded {
		t.note(&heeded{Reply: step.Turn})
		t.fail(t.decide(conversation.Reply{Text: step.Text}))
	}
	if err := t.settle(ctx); err != nil {
		return direction, err
	}
	t.fail(t.decide(conversation.Consult{Calls: step.Turn}))
	if prompt := r.state.Prompt; prompt == nil {
		direction.Stop = true
	} else if direction, err = t.direct(ctx, prompt); err != nil {
		return direction, err
	}
	if direction.Say = r.untold; !direction.Stop || len(r.untold) > 0 {
		t.note(&steered{})
	}
	return direction, nil
}

// settle makes the calls and puts the questions that stand between the machine and the model's next call.
func (t *turn) settle(ctx context.Context) error {
	for state := t.record.state; t.failure == nil; {
		var event conversation.Event
		var err error
		switch {
		case state.Call != nil && state.Call.Tool != "":
			event, err = t.callTool(ctx, state.Call)
		case state.Call != nil:
			event, err = t.runPipeline(ctx, state.Call)
		case state.Ask != nil:
			event, err = t.answerTo(state.Ask)
		default:
			return nil
		}
		if err != nil {
			return err
		}
		t.fail(t.decide(event))
	}
	return &agent.Unavailable{Cause: t.failure}
}

func (t *turn) answerTo(asked *conversation.Asked) (conversation.Event, error) {
	ask := flow.Ask{Kind: flow.AskConfirm, Name: asked.Action, Key: "action:" + strconv.FormatInt(asked.ID, 10), Question: asked.Question}
	switch answer := t.record.answer; {
	case asked.Who == conversation.User:
		return nil, errParked
	case answer != nil && answer.Key == ask.Key:
		return conversation.Answer{ID: asked.ID, Yes: answer.Yes, Text: answer.Text, By: answer.By}, nil
	case asked.Who == conversation.Escalation:
		ask.Kind = flow.AskQuestion
	}
	t.pend(ask)
	return nil, errParked
}

// pend puts an ask on the pending list.
func (d *drive) pend(ask flow.Ask) {
	ask.ID, ask.Node, ask.Since = flow.ID(d.record.facts+1), d.record.state.Agent(), time.Now().Round(0)
	d.note(&pended{ask})
	d.batch.Pend = append(d.batch.Pend, journal.Pending{ID: int64(ask.ID), Body: d.encode(ask)})
	if d.rig.Topology.Notify != nil {
		d.batch.Notices = append(d.batch.Notices, int64(ask.ID))
	}
}

// time starts an agent's timeout unless that runs already. nil stops the clock.
func (t *turn) time(a *topology.Agent) {
	if a == t.timed {
		return
	}
	if t.clock != nil {
		t.clock.Stop()
	}
	if t.timed = a; a != nil {
		t.clock = time.AfterFunc(a.Timeout, func() { t.stop(fmt.Errorf("%s timed out after %s", a.Name, a.Timeout)) })
	}
}

// mayCall stores the turn so far, which the loop does not for a message alone.
func (t *turn) mayCall() bool {
	t.discard()
	t.calling = true
	return t.commit() == nil && !t.overBudget()
}

func (t *turn) piece(text string) {
	if text != "" {
		t.streamed = true
		t.passing(Piece, text)
	}
}

// discard takes back the pieces of a reply that was never finished.
func (t *turn) discard() {
	if t.streamed {
		t.streamed = false
		t.passing(Discarded, "")
	}
}

// activity passes on why a model call takes long. A tool's call has an event of its own.
func (t *turn) activity(line string) {
	if t.calling {
		t.discard()
		t.notice(line)
	}
}
