package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"topo/internal/model/mock"
)

func peerWorkloads() []workload {
	return []workload{
		{"one-command", oneCommand},
		{"chain-200", func(b *bench) { b.commandChain(200, 1.6) }},
		{"chain-1000", func(b *bench) {
			b.atMost("MB of memory", float64(b.commandChain(1000, 1.5).peak)/megabyte, 60)
		}},
		{"fan-1000", func(b *bench) {
			b.prove(fan(50, 16, nothing))
			b.againstMake(fan(1000, 16, nothing), 1.3, b.run("topo --parallel 2", fan(1000, 2, nothing).hcl(), 1000))
		}},
		{"uneven", func(b *bench) {
			b.prove(uneven())
			b.againstMake(uneven(), 1.015)
		}},
		{"models-200", func(b *bench) { b.models(chain(200), 0, 8) }},
		{"models-1000", func(b *bench) { b.models(chain(1000), 0, 10) }},
		{"models-at-once", func(b *bench) {
			if s := b.models(fan(1000, 1000), 200*time.Millisecond, 8); b.langGraph {
				b.atLeast("times less memory than LangGraph", s[1].larger(s[0]), 3)
			}
		}},
		{"check-100", func(b *bench) {
			s := b.race(b.check("check", chain(100, nothing).hcl(), 100), b.version())
			b.atMost("times `topo version`", s[0].slower(s[1]), 1.5)
		}},
		{"check-10000", func(b *bench) {
			check := b.check("check", chain(10000, nothing).hcl(), 10000)
			parse := trial{label: "bare parse", argv: []string{filepath.Join(b.bin, "bareparse"), "check.hcl"}, verify: b.prints("10001 blocks", 1)}
			s := b.race(check, parse)
			b.atMost("times the bare parse", s[0].slower(s[1]), 1.5)
		}},
	}
}

func (b *bench) version() trial {
	t := b.command("version", "state", "version")
	t.verify = b.prints("topo ", 1)
	return t
}

// check is a trial of `topo check`, which must first notice a fault in the last agent.
func (b *bench) check(label, source string, agents int) trial {
	last := agent(agents - 1)
	broken := b.command("", "state", "check", b.write("broken.hcl", strings.Replace(source, last, last+"x", 1)))
	broken.exit = 2
	b.once(broken)
	t := b.command(label, "state", "check", b.write(label+".hcl", source))
	t.verify = b.prints("is valid", 1)
	return t
}

// contenders are topo, make and, if it takes part, LangGraph.
func (b *bench) contenders(g graph) []trial {
	trials := []trial{b.run("topo", g.hcl(), len(g.Steps)), b.make(g)}
	if b.langGraph {
		trials = append(trials, b.langGraphRun(g))
	}
	return trials
}

// prove has each contender run commands that leave a mark, since `true` leaves none.
func (b *bench) prove(g graph) {
	g, folders := g.marking()
	for _, t := range b.contenders(g) {
		b.must(os.RemoveAll(b.path("work", "marks")))
		b.must(os.Mkdir(b.path("work", "marks"), 0o700))
		b.once(t)
		for _, folder := range folders {
			_, err := os.Stat(b.path("work", folder))
			b.must(err)
		}
	}
}

func oneCommand(b *bench) {
	g := chain(1, nothing)
	b.prove(g)
	trials := b.contenders(g)
	for i := range trials {
		trials[i].fresh = false // the proof has left a journal
	}
	s := b.race(trials...)
	b.figure("times make", s[0].slower(s[1]))
	if b.langGraph {
		b.atLeast("times faster than LangGraph", s[2].slower(s[0]), 30)
	}
}

func (b *bench) commandChain(n int, limit float64) sample {
	b.prove(chain(50, nothing))
	floor := trial{label: "sync and start alone", argv: []string{filepath.Join(b.bin, "barechain"), strconv.Itoa(n), nothing}, verify: b.prints("done", n)}
	return b.againstMake(chain(n, nothing), limit, floor)
}

func (b *bench) againstMake(g graph, limit float64, others ...trial) sample {
	s := b.raceLong(append(b.contenders(g), others...)...)
	for i, other := range others {
		b.figure(other.label+", times make", s[len(s)-len(others)+i].slower(s[1]))
	}
	b.atMost("times make", s[0].slower(s[1]), limit)
	if b.langGraph {
		b.figure("times faster than LangGraph", s[2].slower(s[0]))
	}
	return s[0]
}

func (b *bench) models(g graph, delay time.Duration, factor float64) []sample {
	server := b.serve(mock.Sequence(mock.Reply{Text: "It is done.", Delay: delay}))
	defer server.Close()
	n := len(g.Steps)
	trials := []trial{b.calling(server, n, b.run("topo", g.hcl(), n))}
	if b.langGraph {
		trials = append(trials, b.calling(server, n, b.langGraphRun(g)))
	}
	s := b.race(trials...)
	if delay == 0 {
		b.atMost("ms for each call, with the mock's and the commit", s[0].wall.Seconds()*1e3/float64(n), 1)
	}
	if b.langGraph {
		b.atLeast("times faster than LangGraph", s[1].slower(s[0]), factor)
	}
	return s
}
