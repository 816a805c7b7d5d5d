package telemetry

import (
	"cmp"
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"topo/flow"
)

const operation = attribute.Key("gen_ai.operation.name")

// Run traces one process's part of a pipeline. It is used by the goroutine that changes the state. A nil Run does nothing.
type Run struct {
	tracer trace.Tracer
	state  *flow.State
	// ctx holds the span of this stretch of the run, once it is driven.
	ctx   context.Context
	gates map[string]*opening
}

// opening is a gate that has no verdict yet.
type opening struct {
	since  time.Time
	voters []string
}

// NewRun returns nil if traces are off.
func NewRun(ctx context.Context, state *flow.State) *Run {
	t := tracingOf(ctx)
	if t == nil {
		return nil
	}
	r := &Run{tracer: t.tracer, state: state, ctx: ctx, gates: map[string]*opening{}}
	for _, ask := range state.Asks {
		if ask.Kind != flow.AskGate {
			continue
		}
		r.gates[ask.Name] = &opening{since: ask.Since}
		for _, vote := range ask.Ballot.Votes {
			r.gates[ask.Name].voters = append(r.gates[ask.Name].voters, vote.By)
		}
	}
	return r
}

func (r *Run) start(name string, at time.Time, attributes ...attribute.KeyValue) (context.Context, trace.Span) {
	attributes = append(attributes, attribute.String("topo.run.id", r.state.Run))
	if r.state.DryRun {
		attributes = append(attributes, attribute.Bool("topo.dry_run", true))
	}
	return r.tracer.Start(context.WithValue(r.ctx, runKey{}, r.state.UID), name, trace.WithTimestamp(at), trace.WithAttributes(attributes...))
}

// Facts takes each commit.
func (r *Run) Facts(records []flow.Record) {
	if r == nil {
		return
	}
	for _, record := range records {
		switch f := record.Fact.(type) {
		case *flow.RunCreated, *flow.RunResumed:
			name := r.state.Setup.Topology
			r.ctx, _ = r.start("invoke_workflow "+name, record.At, operation.String("invoke_workflow"), attribute.String("gen_ai.workflow.name", name))
		case *flow.RunEnded:
			span := trace.SpanFromContext(r.ctx)
			span.SetAttributes(attribute.String("topo.run.status", string(f.Status)))
			if f.Status != flow.Completed && f.Status != flow.Waiting {
				fail(span, cmp.Or(string(f.Cause), string(f.Status)))
			}
			span.End(trace.WithTimestamp(record.At))
		case *flow.Opened:
			if !f.Exempt {
				r.gates[f.Gate] = &opening{since: record.At}
			}
		case *flow.Voted:
			if open := r.gates[f.Gate]; open != nil {
				open.voters = append(open.voters, f.By)
			}
		case *flow.Judged:
			r.judged(f, record.At)
		}
	}
}

func (r *Run) judged(f *flow.Judged, at time.Time) {
	open := cmp.Or(r.gates[f.Gate], &opening{since: at})
	delete(r.gates, f.Gate)
	_, span := r.start("gate "+f.Gate, open.since, attribute.String("topo.gate.name", f.Gate),
		attribute.String("topo.gate.verdict", string(f.Verdict)), attribute.StringSlice("topo.gate.deciders", open.voters))
	span.End(trace.WithTimestamp(at))
}

// Effect begins the span of an attempt or a check, and returns the context to perform it in. end may be called from any goroutine.
func (r *Run) Effect(ctx context.Context, effect flow.Effect) (_ context.Context, end func(*flow.Outcome)) {
	var span trace.Span
	switch {
	case r != nil && effect.Kind == flow.DoAttempt:
		_, span = r.start("invoke_agent "+effect.Node, time.Now(), operation.String("invoke_agent"),
			attribute.String("gen_ai.agent.name", effect.Node), attribute.Int("topo.attempt", effect.Attempt))
	case r != nil && effect.Kind == flow.DoCheck:
		_, span = r.start("check "+effect.Check, time.Now(), attribute.String("topo.check.name", effect.Check), attribute.String("topo.gate.name", effect.Gate))
	default:
		return ctx, func(*flow.Outcome) {}
	}
	return trace.ContextWithSpan(ctx, span), func(outcome *flow.Outcome) {
		if outcome.Landing != flow.Succeeded && outcome.Landing != flow.Suspended {
			fail(span, string(outcome.Landing))
		} else if effect.Kind == flow.DoCheck {
			span.SetAttributes(attribute.Bool("topo.check.passed", outcome.Check.Passed))
		}
		span.End()
	}
}

// fail gives the kind of a failure alone, since its text may quote a prompt.
func fail(span trace.Span, kind string) {
	span.SetAttributes(attribute.String("error.type", kind))
	span.SetStatus(codes.Error, "")
}
