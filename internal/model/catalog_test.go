package model_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"topo/internal/agent"
	"topo/internal/model"
	"topo/internal/model/mock"
)

func resolve(config model.Config, name string) (*model.Catalog, model.Ref, error) {
	catalog, err := model.NewCatalog(config)
	if err != nil {
		return nil, model.Ref{}, err
	}
	ref, err := catalog.Resolve(name)
	return catalog, ref, err
}

func TestResolve(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, overrides, env, want string }{
		{"", "", "", "anthropic/claude-sonnet-5-5 https://api.anthropic.com cli=false search=true priced=true"},
		{"Opus", "", "ANTHROPIC_BASE_URL=http://h/v1/", "anthropic/claude-opus-5-5 http://h cli=false"},
		{"openai/x", "", "", "openai/x https://api.openai.com/v1 cli=false search=true priced=false"},
		{"Local/Org/M_1", "", "", "local/Org/M_1 http://h/v1 cli=false search=false priced=false"},
		{"ollama/q:8b", "", "", " http://127.0.0.1:11434/v1 "},
		{"ollama/q", "", "OLLAMA_HOST=box", " http://box:11434/v1 "},
		{"ollama/q", "", "OLLAMA_HOST=:9", " http://127.0.0.1:9/v1 "},
		{"ollama/q", "", "OLLAMA_HOST=https://box/", " https://box/v1 "},
		{"claude_code", "", "", "claude-code  cli=true search=true priced=true"},
		{"openai/x", "codex/y", "", "codex/y  cli=true"},
		{"fast", "haiku=opus ollama/q", "", "claude-opus-5-5"},
		{"sonnet", "haiku=opus ollama/q", "", "ollama/q"},
		{"opus", "opus=sonnet sonnet=opus", "", "claude-sonnet-5-5"},
		{"sonet", "", "", `unknown model "sonet"; use fast, haiku, opus, ring, sonnet, or PROVIDER/ID`},
		{"ring", "", "", "ring;"},
		{"openai", "", "", "write openai/ID"},
		{"opus", "sonet=opus", "", `--model sonet=opus: unknown model "sonet"`},
		{"opus", "opus=", "", `--model opus=: unknown model ""`},
	} {
		_, ref, err := resolve(model.Config{
			Providers: []model.Provider{{Name: "local", API: "OpenAI", URL: "http://h/v1/"}},
			Aliases:   map[string]string{"fast": "haiku", "ring": "ring"},
			Overrides: strings.Fields(c.overrides), Environ: []string{c.env},
		}, c.name)
		got := fmt.Sprintf("%s %s cli=%t search=%t priced=%t", ref, ref.Provider.URL, ref.CLI, ref.WebSearch, ref.CheckPrice(false) == nil)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func open(tb testing.TB, config model.Config, name string) agent.Model {
	tb.Helper()
	catalog, ref, err := resolve(config, name)
	if err != nil {
		tb.Fatal(err)
	}
	client, err := catalog.Open(ref)
	if err != nil {
		tb.Fatal(err)
	}
	return client
}

func TestCost(t *testing.T) {
	t.Parallel()
	prices := map[string]model.Price{
		"openai/known": {Input: 1, Output: 2, CacheWrite: 1}, "opus": {Search: new(10.0)}, "codex": {Input: 1},
		"anthropic/claude-haiku-5-5-20261007": {Input: 1, CacheRead: 1},
	}
	cached := agent.Usage{Input: 1_000_000, Output: 100_000, CacheRead: 10_000, CacheWrite: 1000}
	for _, c := range []struct {
		name string
		used agent.Usage
		usd  float64
		// lacks is what a usd budget is refused for.
		lacks string
	}{
		{"sonnet", cached, 2 + 1 + 0.002 + 0.0025, ""},
		{"sonnet", agent.Usage{Input: 1000, Searches: 1}, 0.002, "a web search on anthropic/claude-sonnet-5-5"},
		{"opus", agent.Usage{Input: 1000, Searches: 2}, 0.02, ""},
		{"haiku", cached, 5 * (0.1 + 0.05 + 0.0001 + 0.000125), ""},
		{"anthropic/claude-sonnet-5-6", cached, 2 + 1, "cached tokens on anthropic/claude-sonnet-5-6"},
		{"anthropic/claude-haiku-5-5-20261007", cached, 5 * (1 + 0.01), ""},
		{"openai/known", cached, 1 + 0.2 + 0.001, ""},
		{"openai/known", agent.Usage{Searches: 1}, 0, "a web search on openai/known"},
		{"codex", agent.Usage{Searches: 1}, 0, "a web search on codex"},
		{"openai/other", cached, 0, "openai/other"},
		{"claude-code", agent.Usage{Input: 1, Searches: 1, USD: 0.5}, 0.5, ""},
	} {
		_, ref, err := resolve(model.Config{Prices: prices}, c.name)
		if err != nil {
			t.Fatal(err)
		}
		if got := ref.Bill(c.used); math.Abs(got.USD-c.usd) > 1e-9 || got.Unpriced != (c.lacks != "") {
			t.Errorf("%+v: billed as %+v", c, got)
		}
		if err := ref.CheckPrice(c.used.Searches > 0); (err != nil) != (c.lacks != "") || err != nil && !strings.Contains(err.Error(), c.lacks+" is unknown") {
			t.Errorf("%+v: under a budget: %v", c, err)
		}
	}
}

func TestKeysGoOnlyWhereTheyBelong(t *testing.T) {
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID"} {
		t.Setenv(name, "ambient-key")
	}
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Extra: ambient-key")
	r := newRig(t, mock.OpenAI, script(t, "text ok"), mock.Keyless)
	config := model.Config{
		Environ:   append(r.server.Env(), "OLLAMA_HOST="+r.server.URL),
		Providers: []model.Provider{{Name: "anthropic", API: "anthropic", URL: r.server.URL}, {Name: "z", API: "openai", KeyEnv: "Z"}},
	}
	for _, name := range []string{"ollama/q", "sonnet"} {
		if _, err := open(t, config, name).Complete(t.Context(), new(ask()), nil); err != nil {
			t.Fatal(err)
		}
		if header := fmt.Sprint(r.last().Header); strings.Contains(header, "-key") || strings.Contains(header, "Authorization") {
			t.Errorf("%s got %s", name, header)
		}
	}
	catalog, ref, _ := resolve(config, "z/m")
	if _, err := catalog.Open(ref); !errors.As(err, new(*model.MissingKeyError)) || !strings.Contains(err.Error(), "export Z=") {
		t.Errorf("without a key: %v", err)
	}
	if got := catalog.KeyNames(); !slices.Equal(got, []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "Z"}) {
		t.Errorf("key names: %q", got)
	}
}
