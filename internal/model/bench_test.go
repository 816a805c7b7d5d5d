package model_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"testing"

	"topo/internal/agent"
	"topo/internal/model/mock"
)

// BenchmarkCall times an attempt of one call beside a bare POST of the same
// request. Both include the mock, so the difference is topo's own time.
func BenchmarkCall(b *testing.B) {
	for api, path := range map[string]string{mock.Anthropic: "/v1/messages", mock.OpenAI: "/chat/completions"} {
		task := agent.Task{System: "You review.", Prompt: "Review this.", Tools: []agent.Tool{echo("Echo")}, Log: &agent.MemoryLog{}}
		sample := newRig(b, api, script(b, "text It holds."))
		if _, err := sample.run(b.Context(), task); err != nil {
			b.Fatal(err)
		}
		r := newRig(b, api, script(b, "text It holds."), mock.Forgetful)
		b.Run(api+"/topo", func(b *testing.B) {
			b.ReportAllocs()
			loop := agent.Loop{Model: r.client()}
			for b.Loop() {
				task.Log = &agent.MemoryLog{}
				if _, err := loop.Run(b.Context(), &task); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(api+"/bare", func(b *testing.B) {
			b.ReportAllocs()
			sent := sample.last()
			for b.Loop() {
				req, _ := http.NewRequestWithContext(b.Context(), http.MethodPost, r.config.URL+path, bytes.NewReader(sent.Body))
				req.Header = sent.Header
				res, err := http.DefaultClient.Do(req)
				if err != nil {
					b.Fatal(err)
				}
				_, _ = io.Copy(io.Discard, res.Body)
				_ = res.Body.Close()
			}
		})
	}
}

// BenchmarkDialogue takes 100 turns, each with a tool call.
func BenchmarkDialogue(b *testing.B) {
	r := newRig(b, mock.Anthropic, func(req mock.Request) mock.Reply {
		if len(req.Messages) < 199 {
			return mock.Reply{Thinking: "More.", Calls: []mock.Call{{Name: "Echo"}}}
		}
		return mock.Reply{Text: "Done."}
	}, mock.Forgetful)
	for b.Loop() {
		r.log = nil
		if _, err := r.run(b.Context(), agent.Task{Prompt: "p", Tools: []agent.Tool{echo("Echo")}}); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkFanOut makes 1,000 calls of 200 ms at once.
func BenchmarkFanOut(b *testing.B) {
	b.ReportAllocs()
	r := newRig(b, mock.Anthropic, script(b, "delay 200ms; text ok"), mock.Forgetful)
	loop := agent.Loop{Model: r.client()}
	for b.Loop() {
		var calls sync.WaitGroup
		for range 1000 {
			calls.Go(func() {
				if _, err := loop.Run(b.Context(), &agent.Task{Prompt: "p", Log: &agent.MemoryLog{}}); err != nil {
					b.Error(err)
				}
			})
		}
		calls.Wait()
	}
	b.ReportMetric(float64(r.server.Connections()), "connections")
}

// BenchmarkLongRequest encodes 1,000 short messages. The context is over, so nothing is sent.
func BenchmarkLongRequest(b *testing.B) {
	var req agent.Request
	for i := range 1001 {
		req.Messages = append(req.Messages, agent.Message{Role: []agent.Role{agent.User, agent.Assistant}[i%2], Text: "Where is my order, please?"})
	}
	for _, api := range []string{mock.Anthropic, mock.OpenAI, mock.Responses} {
		b.Run(api, func(b *testing.B) {
			client := newRig(b, api, script(b, "text ok")).client()
			ctx, cancel := context.WithCancel(b.Context())
			_, err := client.Complete(ctx, &req, nil)
			if cancel(); err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				_, _ = client.Complete(ctx, &req, nil)
			}
		})
	}
}
