package model_test

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"topo/internal/agent"
	"topo/internal/model/mock"
)

func unavailable(err error) bool { return errors.As(err, new(*agent.Unavailable)) }

func TestBrokenRepliesAreRetriedAndNeverRun(t *testing.T) {
	t.Parallel()
	eachAPI(t, "text half; call Echo; cut-off; then; text half; stall; then; text half; overloaded; then; status 529; then; "+
		"status 429; retry-after 0.001; then; call Echo; max-tokens; then; text whole", func(t *testing.T, r *rig) {
		r.config.Stall = 700 * time.Millisecond
		if got := r.mustRun(t, agent.Task{Prompt: "p", Tools: []agent.Tool{echo("Echo")}}); got.Text != "whole" || r.server.Count() != 7 {
			t.Errorf("got %q after %d calls", got.Text, r.server.Count())
		}
		for _, entry := range r.log {
			if entry.Started != "" {
				t.Error("a call of a broken reply ran")
			}
		}
		// Only Anthropic reports tokens before the end.
		if u := r.usage(); r.api == mock.Anthropic && u.Input != 50 || r.api != mock.Anthropic && (u.Input != 20 || !u.Unpriced) {
			t.Errorf("usage %+v", u)
		}
	})
}

func TestEndings(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script, want string
		calls        int
		unavailable  bool
	}{
		"empty quota":     {"status 429 You exceeded your quota; code insufficient_quota", "You exceeded your quota", 1, true},
		"no credit":       {"status 400 Your credit balance is too low", "credit balance", 1, true},
		"spend limit":     {"status 429 Capped; code enforced_spend_limit_reached", "Capped", 1, true},
		"unknown model":   {"status 404 no model m", "no model m", 1, true},
		"wait past limit": {"status 429 Slow down; retry-after 7200", "Slow down", 1, true},
		"wait until date": {"status 503 Later; retry-after Fri, 01 Jan 2100 00:00:00 GMT", "Later", 1, true},
		"bad request":     {"status 400 odd field", "odd field", 1, false},
		"nothing to trim": {"status 400 prompt is too long", "too long", 1, false},
		"refusal":         {"text I will not.; refusal", "refused: I will not.", 1, false},
		"max tokens":      {"text long; max-tokens", "max_tokens", 2, false},
		"empty":           {"usage 1 1", "empty reply", 2, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachAPI(t, c.script, func(t *testing.T, r *rig) {
				_, err := r.run(t.Context(), agent.Task{Prompt: "p"})
				if err == nil || !strings.Contains(err.Error(), c.want) || unavailable(err) != c.unavailable || r.server.Count() != c.calls {
					t.Errorf("got %T %[1]v after %d calls", err, r.server.Count())
				}
			})
		})
	}
}

func TestWrongKeyOrAddressEndsAtOnce(t *testing.T) {
	t.Parallel()
	eachAPI(t, "text unreached", func(t *testing.T, r *rig) {
		expect := func(want string) {
			t.Helper()
			_, err := r.client().Complete(t.Context(), new(ask()), nil)
			if !unavailable(err) || !strings.Contains(err.Error(), want) || r.server.Count() != 0 {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		key := r.config.Key
		r.config.Key, r.refusals = "wrong", 1
		expect("invalid API key")
		r.config.Key = key
		r.config.URL = serve(t, func(w http.ResponseWriter, req *http.Request) {
			http.Redirect(w, req, r.server.URL+"/v1/messages", http.StatusTemporaryRedirect)
		})
		expect("check the provider's URL")
		r.config.URL = serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Sign in</html>") })
		expect("check the provider's URL")
		r.config.URL = serve(t, func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":"bad key `+key+`"}`, http.StatusUnauthorized)
		})
		expect("bad key ***")
		untrusted := httptest.NewUnstartedServer(r.server)
		untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
		untrusted.StartTLS()
		defer untrusted.Close()
		r.config.URL = untrusted.URL
		expect("cannot reach")
	})
}

func TestConnectionsAreReused(t *testing.T) {
	t.Parallel()
	for _, api := range []string{mock.Anthropic, mock.OpenAI} {
		r := newRig(t, api, script(t, "text ok"))
		for range 20 {
			if _, err := r.client().Complete(t.Context(), new(ask()), nil); err != nil {
				t.Fatal(err)
			}
		}
		if n := r.server.Connections(); n > 5 {
			t.Errorf("%s: %d connections for 20 calls in a row", api, n)
		}
	}
}
