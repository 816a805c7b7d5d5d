package model_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"topo/internal/agent"
	"topo/internal/model/anthropic"
	"topo/internal/model/mock"
	"topo/internal/model/openai"
	"topo/internal/model/wire"
)

// rig is the turn loop on a real client and the strict mock.
type rig struct {
	api    string
	server *mock.Server
	config wire.Config
	log    agent.MemoryLog
	// refusals is how many requests the mock is expected to turn away.
	refusals int
}

func newRig(tb testing.TB, api string, respond func(mock.Request) mock.Reply, options ...mock.Option) *rig {
	tb.Helper()
	r := &rig{api: api, server: mock.Start(respond, options...)}
	r.config = wire.Config{Provider: "p", URL: r.server.URL + "/v1", Key: mock.OpenAIKey, Model: "m"}
	switch api {
	case mock.Anthropic:
		r.config.URL, r.config.Key = r.server.URL, mock.AnthropicKey
	case mock.Responses:
		r.config.URL = serve(tb, func(w http.ResponseWriter, req *http.Request) {
			if strings.HasSuffix(req.URL.Path, "/chat/completions") {
				http.Error(w, `{"error":{"message":"To use function tools, use /v1/responses"}}`, http.StatusBadRequest)
				return
			}
			r.server.ServeHTTP(w, req)
		}) + "/v1"
	}
	tb.Cleanup(func() {
		r.server.Close()
		if refused := r.server.Refused(); len(refused) != r.refusals {
			tb.Errorf("the service refused: %q", refused)
		}
	})
	return r
}

func serve(tb testing.TB, handler http.HandlerFunc) string {
	tb.Helper()
	server := httptest.NewServer(handler)
	tb.Cleanup(server.Close)
	return server.URL
}

func script(tb testing.TB, text string) func(mock.Request) mock.Reply {
	tb.Helper()
	respond, err := mock.ParseScript(strings.ReplaceAll(text, "; ", "\n"))
	if err != nil {
		tb.Fatal(err)
	}
	return respond
}

func eachAPI(t *testing.T, text string, test func(*testing.T, *rig)) {
	t.Helper()
	for _, api := range []string{mock.Anthropic, mock.OpenAI, mock.Responses} {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			test(t, newRig(t, api, script(t, text)))
		})
	}
}

func (r *rig) client() agent.Model {
	if r.api == mock.Anthropic {
		return anthropic.New(r.config)
	}
	return openai.New(r.config)
}

func (r *rig) run(ctx context.Context, task agent.Task) (agent.Result, error) {
	task.Log = &r.log
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	return agent.Loop{Model: r.client(), Backoff: time.Millisecond}.Run(ctx, &task)
}

func (r *rig) mustRun(t *testing.T, task agent.Task) agent.Result {
	t.Helper()
	result, err := r.run(t.Context(), task)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (r *rig) last() mock.Request { return r.server.Requests()[r.server.Count()-1] }

func (r *rig) usage() (total agent.Usage) {
	for _, entry := range r.log {
		if entry.Usage != nil {
			total.Add(*entry.Usage)
		}
	}
	return total
}

// echo is a tool of that name, with a schema that the services would refuse as it stands.
type echo string

func (e echo) Spec() agent.ToolSpec {
	return agent.ToolSpec{Name: string(e), Schema: json.RawMessage(`{"anyOf":[{"type":"object"}]}`)}
}
func (echo) Repeatable() bool { return false }
func (echo) Call(_ context.Context, arguments json.RawMessage) (string, error) {
	return "got " + string(arguments), nil
}

func ask() agent.Request {
	return agent.Request{Messages: []agent.Message{{Role: agent.User, Text: "p"}}}
}
