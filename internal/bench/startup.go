package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// feature is a part of topo that must not slow the start of the rest.
type feature struct {
	name string
	// percent is how much it may.
	percent float64
	// symbols begin the names of its functions, which a binary keeps.
	symbols []string
	// overlay gives, for each source file, the file to build in its place, or "" to leave it out.
	overlay map[string]string
}

// startUp times the quickest commands against builds of topo that each lack a feature.
func startUp(b *bench) {
	features := []feature{b.authoringTools(), {
		name: "server", percent: 10, symbols: []string{"topo/internal/server.", "otel/sdk/trace."},
		overlay: map[string]string{
			"internal/cli/serve.go":           "",
			"internal/cli/remote.go":          "internal/bench/testdata/serverless/remote.go.txt",
			"internal/telemetry/telemetry.go": "internal/bench/testdata/serverless/telemetry.go.txt",
		},
	}}
	// All are built first: a copy that waited for a long build may have left the cache.
	built := []string{b.buildWithout(features[0]), b.buildWithout(features[1])}
	binaries := []string{b.install("whole", b.topo, slices.Concat(features[0].symbols, features[1].symbols), true)}
	for i, f := range features {
		binaries = append(binaries, b.install("no "+f.name, built[i], f.symbols, false))
	}
	run := b.run("run", chain(1, nothing).hcl(), 1)
	b.once(run)
	run.fresh = false
	for _, command := range []trial{b.version(), run} {
		var trials []trial
		for _, binary := range binaries {
			t := command
			t.label, t.argv = t.label+", "+filepath.Base(filepath.Dir(binary)), append([]string{binary}, t.argv[1:]...)
			trials = append(trials, t)
		}
		s := b.raceClosely(trials...)
		for i, f := range features {
			b.atMost(fmt.Sprintf("per cent slower than with no %s, `topo %s`", f.name, command.label), 100*(s[0].slower(s[i+1])-1), f.percent)
		}
	}
}

// authoringTools leaves internal/graph in, since the page of `topo serve` needs it.
func (b *bench) authoringTools() feature {
	f := feature{
		name: "tools", percent: 5, overlay: map[string]string{},
		symbols: []string{"topo/internal/scenario.", "topo/internal/format.", "topo/internal/importer.", "topo/internal/lsp.", "tliron/glsp/", "hcl/v2/hclwrite."},
	}
	gone, err := filepath.Glob("internal/scenario/*.go")
	b.must(err)
	for _, command := range []string{"test", "graph", "fmt", "init", "import", "lsp", "complete", "check"} {
		gone = append(gone, "internal/cli/"+command+".go")
	}
	for _, path := range gone {
		f.overlay[path] = ""
	}
	// `topo run` needs one constant of the test runner's, to know a test file by its name.
	f.overlay["internal/scenario/scenario.go"] = b.path("work", b.write("suffix.go", "package scenario\n"+`const Suffix = ".test.hcl"`))
	calls := regexp.MustCompile(`(?m)^\s*(new(Test|Graph|Fmt|Init|Import|LSP|Check)|offerCompletion)\(.*$`)
	f.overlay["internal/cli/root.go"] = b.path("work", b.write("root.go", calls.ReplaceAllString(b.contents("internal/cli/root.go"), "")))
	return f
}

func (b *bench) buildWithout(f feature) string {
	overlay, err := json.Marshal(struct{ Replace map[string]string }{f.overlay})
	b.must(err)
	binary := filepath.Join(b.bin, "no-"+f.name, "topo")
	b.must(goBuild("-overlay", b.path("work", b.write(f.name+".json", string(overlay))), "-o", binary, "./cmd/topo"))
	return binary
}

// install checks whether a binary links some symbols, and returns a copy. The way that a file was written
// changes its pages in the cache, and its start by a tenth, so all contenders are written alike.
func (b *bench) install(label, binary string, symbols []string, linked bool) string {
	contents := b.contents(binary)
	for _, name := range symbols {
		if found := strings.Contains(contents, name); found != linked {
			b.must(fmt.Errorf("%s: linked %s is %v", binary, name, found))
		}
	}
	path := b.path("work", b.write(filepath.Join(label, "topo"), contents))
	b.must(os.Chmod(path, 0o700))
	return path
}
