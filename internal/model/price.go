package model

import (
	"context"
	"fmt"
	"strings"

	"topo/internal/agent"
)

// Price is USD per million tokens.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64
	// Search is USD per thousand web searches, or nil if that is unknown.
	Search *float64
}

// unknown is a rate that nobody has stated.
const unknown = -1

// tariff is all that a model's calls are billed by.
type tariff struct {
	input, output, cacheRead, cacheWrite, search float64
	// surcharge multiplies the tokens' price in a call whose prompt has more than longPrompt of them.
	longPrompt int64
	surcharge  float64
}

func perMillion(input, output, cacheRead, cacheWrite float64) tariff {
	return tariff{input: input, output: output, cacheRead: cacheRead, cacheWrite: cacheWrite, search: unknown}
}

// byRule prices the cache as Anthropic does in general. Its newest large models are cheaper than that.
func byRule(input, output float64) tariff { return perMillion(input, output, input/10, input*1.25) }

func unlisted() tariff { return perMillion(unknown, unknown, unknown, unknown) }

// anthropicTariff has only rates from Anthropic's own pages: platform.claude.com/docs (the pricing page and each model's
// overview) and, for byRule, its guide to prompt caching in github.com/anthropics/skills. Cache writes last five minutes.
func anthropicTariff(id string) tariff {
	if i := strings.LastIndex(id, "-20"); i >= 0 && len(id)-i == len("-20060102") {
		id = id[:i]
	}
	switch id {
	case "claude-fable-5-2":
		return perMillion(8, 40, unknown, unknown)
	case "claude-fable-5-1":
		return perMillion(10, 50, 0.25, 12.5)
	case "claude-fable-5":
		return perMillion(10, 50, 1, 12.5)
	case "claude-opus-5-6":
		return perMillion(4, 20, unknown, unknown)
	case "claude-opus-5-5":
		return perMillion(4, 20, 0.2, 5)
	case "claude-opus-5", "claude-opus-4-8", "claude-opus-4-7", "claude-opus-4-6", "claude-opus-4-5":
		return perMillion(5, 25, 0.5, 6.25)
	case "claude-sonnet-5-6":
		return perMillion(2, 10, unknown, unknown)
	case "claude-sonnet-5-5", "claude-sonnet-5":
		return perMillion(2, 10, 0.2, 2.5)
	case "claude-sonnet-4-6", "claude-sonnet-4-5":
		return byRule(3, 15)
	case "claude-haiku-5-5":
		t := byRule(0.1, 0.5)
		t.longPrompt, t.surcharge = 100_000, 5
		return t
	case "claude-haiku-4-5":
		return byRule(1, 5)
	}
	return unlisted()
}

// at returns the tariff with the user's rates. A surcharge stays, since a Price cannot state one.
func (t tariff) at(p Price) tariff {
	t.input, t.output, t.cacheRead, t.cacheWrite = p.Input, p.Output, p.CacheRead, p.CacheWrite
	if p.Search != nil {
		t.search = *p.Search
	}
	return t
}

// CheckPrice returns why a usd budget cannot be kept on this model, with or without its web search.
func (r Ref) CheckPrice(webSearch bool) error {
	var subject, attributes string
	switch t := r.tariff; {
	case r.Provider.API == ClaudeCode: // It reports its own cost.
		return nil
	case t.input == unknown:
		subject, attributes = r.String(), "input and output"
	case t.cacheRead == unknown || t.cacheWrite == unknown:
		subject, attributes = "cached tokens on "+r.String(), "input, output, cache-read and cache-write"
	case t.search == unknown && webSearch && r.WebSearch:
		subject, attributes = "a web search on "+r.String(), "input, output, cache-read, cache-write and search"
	default:
		return nil
	}
	return fmt.Errorf("a usd budget cannot be kept, since the price of %s is unknown; "+
		"add a price %q block with %s to your configuration file, or budget tokens instead", subject, r.String(), attributes)
}

// Bill fills in the USD of one call, and sets Unpriced if that leaves something out.
// Without a known price, a cost that the provider reported stands.
func (r Ref) Bill(usage agent.Usage) agent.Usage {
	r.tariff.bill(&usage)
	return usage
}

func (t *tariff) bill(usage *agent.Usage) {
	if t.input == unknown && usage.USD > 0 {
		return
	}
	cost := func(count int64, rate float64) float64 {
		usage.Unpriced = usage.Unpriced || count > 0 && rate == unknown
		return float64(count) * max(rate, 0)
	}
	tokens := cost(usage.Input, t.input) + cost(usage.Output, t.output) + cost(usage.CacheRead, t.cacheRead) + cost(usage.CacheWrite, t.cacheWrite)
	if t.longPrompt > 0 && usage.Tokens()-usage.Output > t.longPrompt {
		tokens *= t.surcharge
	}
	usage.USD = tokens/1e6 + cost(usage.Searches, t.search)/1e3
}

// billed is a client whose calls carry their cost, the failed ones too.
type billed struct {
	client agent.Model
	ref    Ref
}

// Names returns the provider and its name for the model, for traces.
func (b *billed) Names() (provider, id string) { return b.ref.Provider.Name, b.ref.ID }

func (b *billed) Complete(ctx context.Context, req *agent.Request, onText func(string)) (*agent.Reply, error) {
	if req.WebSearch && !b.ref.WebSearch {
		req = new(*req)
		req.WebSearch = false
	}
	reply, err := b.client.Complete(ctx, req, onText)
	if reply != nil {
		b.ref.tariff.bill(&reply.Usage)
	}
	return reply, err
}
