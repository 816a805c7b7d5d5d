package model_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topo/internal/agent"
	"topo/internal/model/mock"
	"topo/internal/model/openai"
	"topo/internal/model/wire"
)

const finish = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

func TestDialectsOfChatCompletions(t *testing.T) {
	t.Parallel()
	calls := func(list string) string {
		return `{"choices":[{"delta":{"content":null,"tool_calls":[` + list + `]}}]}`
	}
	for name, c := range map[string]struct {
		events []string
		text   string
		calls  []agent.ToolCall
		usage  agent.Usage
		resent string
		cutOff bool
	}{
		"every call has index 0": {
			events: []string{calls(`{"index":0,"id":"a","function":{"name":"A","arguments":"{}"}},{"index":0,"id":"b","function":{"name":"B","arguments":"{}"}}`), finish, "[DONE]"},
			calls:  []agent.ToolCall{{ID: "a", Name: "A", Arguments: "{}"}, {ID: "b", Name: "B", Arguments: "{}"}},
		},
		"no ids, objects for arguments, no DONE": {
			events: []string{calls(`{"function":{"name":"A","arguments":{"x":1}}},{"function":{"name":"A","arguments":{"x":2}}}`), finish},
			calls:  []agent.ToolCall{{Name: "A", Arguments: `{"x":1}`}, {Name: "A", Arguments: `{"x":2}`}},
		},
		"the name comes with each delta": {
			events: []string{calls(`{"id":"a","function":{"name":"A","arguments":"{"},"extra_content":{"s":1}}`), calls(`{"id":"a","function":{"name":"A","arguments":"}"}}`), finish},
			calls:  []agent.ToolCall{{ID: "a", Name: "A", Arguments: "{}"}}, resent: `"extra_content":{"s":1}`,
		},
		"parts, reasoning details and a cost": {
			events: []string{
				`{"error":null,"choices":[{"delta":{"reasoning":"ab","reasoning_details":[{"type":"reasoning.text","text":"a"},{"type":"reasoning.text","text":"b","signature":"s"}]}}]}`,
				`{"choices":[{"delta":{"content":[{"type":"thinking"},{"type":"text","text":"hi"}]}}]}`, finish,
				`{"choices":[{"delta":{},"finish_reason":null}],"usage":{"prompt_tokens":3,"completion_tokens":1,"cost":0.5,"prompt_tokens_details":null}}`, "[DONE]",
			},
			text: "hi", usage: agent.Usage{Input: 3, Output: 1, USD: 0.5}, resent: `"hi","reasoning_details":[{"type":"reasoning.text","index":0,"text":"ab","signature":"s"`,
		},
		"no ids or indexes, and each name comes ahead of its arguments": {
			events: []string{
				calls(`{"function":{"name":"A"}},{"function":{"arguments":"{\"x\":"}},{"function":{"arguments":"{}}"}}`),
				calls(`{"function":{"name":"A"}},{"function":{"arguments":"{}"}},{"function":{"name":"B"}},{"function":{"arguments":"{}"}}`), finish,
			},
			calls: []agent.ToolCall{{Name: "A", Arguments: `{"x":{}}`}, {Name: "A", Arguments: "{}"}, {Name: "B", Arguments: "{}"}},
		},
		"each piece has another id": {
			events: []string{calls(`{"id":"a","function":{"name":"A","arguments":"{"}},{"id":"b","function":{"arguments":"}"}}`), finish},
			calls:  []agent.ToolCall{{ID: "a", Name: "A", Arguments: "{}"}},
		},
		"calls without indexes take turns, and one is sent again": {
			events: []string{
				calls(`{"id":"a","function":{"name":"A","arguments":"{"}},{"id":"b","function":{"name":"B","arguments":"{}"}}`),
				calls(`{"id":"a","function":{"arguments":"}"}},{"id":"b","function":{"name":"B","arguments":"{}"}}`), finish,
			},
			calls: []agent.ToolCall{{ID: "a", Name: "A", Arguments: "{}"}, {ID: "b", Name: "B", Arguments: "{}"}},
		},
		"reasoning as vLLM and Ollama name it": {
			events: []string{`{"choices":[{"delta":{"reasoning":"a"}}]}`, `{"choices":[{"delta":{"reasoning":"b","content":"hi"}}]}`, finish},
			text:   "hi", resent: `"content":"hi","reasoning":"ab"}`,
		},
		"DONE without a finish": {events: []string{`{"choices":[{"delta":{"content":"ha"}}]}`, "[DONE]"}, cutOff: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bodies := make(chan []byte, 2)
			client := openai.New(wire.Config{Model: "m", URL: serve(t, func(w http.ResponseWriter, req *http.Request) {
				body, _ := io.ReadAll(req.Body)
				if bytes.Contains(body, []byte("stream_options")) {
					http.Error(w, `{"detail":"stream_options: extra inputs are not permitted"}`, http.StatusUnprocessableEntity)
					return
				}
				bodies <- body
				_, _ = io.WriteString(w, ": waiting\r\n\r\ndata: "+strings.Join(c.events, "\r\n\r\ndata:")+"\r\n\r\n")
			})})
			req := ask()
			reply, err := client.Complete(t.Context(), &req, nil)
			if c.usage.Unpriced = c.usage.Tokens() == 0; c.cutOff != errors.Is(err, wire.ErrCutOff) ||
				reply.Message.Text != c.text || !cmp.Equal(reply.Message.Calls, c.calls) || reply.Usage != c.usage {
				t.Fatalf("got %+v, %v", reply, err)
			}
			req.Messages = append(req.Messages, reply.Message)
			_, _ = client.Complete(t.Context(), &req, nil)
			<-bodies
			if body := <-bodies; !bytes.Contains(body, []byte(c.resent)) {
				t.Errorf("no %s in %s", c.resent, body)
			}
		})
	}
}

func TestFaultsOfCompatibleServers(t *testing.T) {
	t.Parallel()
	failure := func(code int, message string) string {
		return fmt.Sprintf(`{"error":{"code":%d,"message":%q}}`, code, message)
	}
	ollama := func(read int) string {
		return fmt.Sprintf(`{"system_fingerprint":"fp_ollama","choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":%d,"completion_tokens":1}}`, read)
	}
	for name, c := range map[string]struct {
		status     int
		body, want string
	}{
		"llama.cpp is loading":        {503, failure(503, "Loading model"), "transient"},
		"llama.cpp without templates": {500, failure(500, "tools param requires --jinja flag"), "unavailable"},
		"llama.cpp overflows":         {200, failure(500, "Context size has been exceeded."), "too long"},
		"llama.cpp cannot parse":      {200, failure(500, "Failed to parse tool call arguments as JSON"), "malformed"},
		"vLLM without a tool parser":  {400, failure(400, `"auto" tool choice requires --enable-auto-tool-choice`), "unavailable"},
		"vLLM overflows":              {400, `{"object":"error","message":"This model's maximum context length is 4096 tokens.","code":400}`, "too long"},
		"vLLM has no room to reply":   {400, failure(400, "max_tokens must be at least 1, got -20."), "too long"},
		"vLLM aborts":                 {200, `{"choices":[{"finish_reason":"abort"}]}`, "transient"},
		"vLLM stops a repetition":     {200, `{"choices":[{"finish_reason":"repetition"}]}`, "truncated"},
		"Ollama's model has no tools": {400, failure(0, "m does not support tools"), "unavailable"},
		"Ollama cannot parse":         {500, failure(0, "error parsing tool call: raw='the context window'"), "malformed"},
		"Ollama dropped the task":     {500, failure(0, "no user query found in messages"), "too long"},
		"Ollama read a part":          {200, ollama(50), "too long"},
		"Ollama read it all":          {200, ollama(100), ""},
		"OpenRouter's provider overflows": {
			400, `{"error":{"code":400,"message":"Provider returned error","metadata":{"raw":"{\"message\":\"prompt is too long\"}"}}}`, "too long",
		},
		"OpenRouter loses its provider": {200, `{"error":{"code":"server_error","message":"Gone"},"choices":[{"finish_reason":"error"}]}`, "transient"},
		"OpenRouter's choice fails":     {200, `{"choices":[{"finish_reason":"error","error":{"code":402,"message":"No credits"}}]}`, "unavailable"},
	} {
		client := openai.New(wire.Config{Model: "m", URL: serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if c.status != http.StatusOK {
				http.Error(w, c.body, c.status)
				return
			}
			_, _ = io.WriteString(w, "data: "+c.body+"\n\ndata: [DONE]\n\n")
		})})
		reply, err := client.Complete(t.Context(), &agent.Request{Messages: []agent.Message{{Role: agent.User, Text: strings.Repeat("word - ", 100)}}}, nil)
		got := string(reply.Message.Stop)
		switch {
		case unavailable(err):
			got = "unavailable"
		case errors.Is(err, agent.ErrTooLong):
			got = "too long"
		case errors.As(err, new(*agent.Transient)):
			got = "transient"
		case err != nil:
			got = "a failure"
		}
		if got != c.want {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, c.want)
		}
	}
}

func TestAnUnparsedCallGoesBackToTheModel(t *testing.T) {
	t.Parallel()
	const unparsed = "status 500 error parsing tool call; then; "
	r := newRig(t, mock.OpenAI, script(t, unparsed+unparsed+"text ok; then; "+unparsed+unparsed+unparsed+"text unreached"))
	if r.mustRun(t, agent.Task{Prompt: "p"}); !strings.Contains(r.last().Last(), "could not be parsed") {
		t.Errorf("the model was told %q", r.last().Last())
	}
	if _, err := r.run(t.Context(), agent.Task{Attempt: 2, Prompt: "p"}); err == nil || agent.Parks(err) || r.server.Count() != 6 {
		t.Errorf("got %v after %d calls", err, r.server.Count())
	}
}

func TestAReplyThatMeetsTheEndOfTheWindowMakesRoom(t *testing.T) {
	t.Parallel()
	r := newRig(t, mock.OpenAI, script(t, `when any bytes cut; text ok; otherwise; call Echo {"a":"`+strings.Repeat("x", 1000)+`"}; then; text half; max-tokens`))
	if got := r.mustRun(t, agent.Task{Prompt: "p", Tools: []agent.Tool{echo("Echo")}}); got.Text != "ok" || r.server.Count() != 4 {
		t.Errorf("got %q after %d calls", got.Text, r.server.Count())
	}
}

func TestReasoningIsLeftOutForAServerThatRefusesIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, mock.OpenAI, script(t, "thinking Hm.; call Echo; then; status 400 property 'reasoning_content' is unsupported; then; text ok"))
	if r.mustRun(t, agent.Task{Prompt: "p", Tools: []agent.Tool{echo("Echo")}}); r.last().Messages[1].Thinking != "" {
		t.Errorf("last request: %s", r.last().Body)
	}
}
