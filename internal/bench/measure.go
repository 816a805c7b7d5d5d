package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/creack/pty"
)

// bench is one workload at work, in a folder of its own.
type bench struct {
	*suite
	name, dir string
	// env is added to the environment of what is timed.
	env     []string
	failure error
}

func (b *bench) attempt(run func(*bench)) error {
	done := make(chan struct{})
	go func() {
		defer close(done)
		b.must(os.MkdirAll(b.path("work"), 0o700))
		run(b)
	}()
	<-done
	return b.failure
}

// must ends the workload at an error, as testing's Fatal does.
func (b *bench) must(err error) {
	if err != nil {
		b.failure = err
		runtime.Goexit()
	}
}

func (b *bench) expect(what string, got, want int) {
	if got != want {
		b.must(fmt.Errorf("%s: got %d, want %d", what, got, want))
	}
}

func (b *bench) path(name ...string) string { return filepath.Join(b.dir, filepath.Join(name...)) }

// write puts a file into the folder that commands run in, and returns its name there.
func (b *bench) write(name, text string) string {
	path := b.path("work", name)
	b.must(os.MkdirAll(filepath.Dir(path), 0o700))
	b.must(os.WriteFile(path, []byte(text), 0o600))
	return name
}

// trial is a command to time.
type trial struct {
	label string
	argv  []string
	// state names the folder that it stores in, which is emptied before each round if fresh is set.
	state    string
	fresh    bool
	stdin    string
	terminal bool
	exit     int
	// prepare and verify run around each round, off the clock.
	prepare func()
	verify  func(stdout string)
	// measure, if set, times a round of something that is no whole process.
	measure func() sample
}

// sample is one round or, from race, the median times and the highest memory of all.
type sample struct {
	wall, cpu    time.Duration
	peak, stored int64
}

// race times the trials in turns, so that a change in the machine's load hits them alike.
func (b *bench) race(trials ...trial) []sample {
	return b.raceFor(length{enough: 5, most: 101, quick: 400 * time.Millisecond, patience: b.patience}, trials)
}

// raceClosely is for a difference of a few per cent, which takes more rounds to show.
func (b *bench) raceClosely(trials ...trial) []sample {
	return b.raceFor(length{enough: 5, most: 1001, quick: b.patience, patience: b.patience}, trials)
}

// raceLong is for longer commands, whose median of five a few slow syncs of the disk would sway.
func (b *bench) raceLong(trials ...trial) []sample {
	return b.raceFor(length{enough: 21, most: 21, patience: 3 * b.patience}, trials)
}

// length says how long a race goes on: past enough rounds, until each trial has taken quick in all.
// A trial drops out once it has used up the patience.
type length struct {
	enough, most    int
	quick, patience time.Duration
}

func (b *bench) raceFor(l length, trials []trial) []sample {
	rounds, spent := make([][]sample, len(trials)), make([]time.Duration, len(trials))
	for round := 0; round < l.most && (round < l.enough || slices.Min(spent) < l.quick && slices.Max(spent) < l.patience); round++ {
		for i, t := range trials {
			if round == 0 || spent[i] < l.patience {
				s, _ := b.once(t)
				rounds[i], spent[i] = append(rounds[i], s), spent[i]+s.wall
			}
		}
	}
	results := make([]sample, len(trials))
	for i, all := range rounds {
		slices.SortFunc(all, func(x, y sample) int { return cmp.Compare(x.wall, y.wall) })
		s := all[len(all)/2]
		slices.SortFunc(all, func(x, y sample) int { return cmp.Compare(x.cpu, y.cpu) })
		s.cpu = all[len(all)/2].cpu
		for _, other := range all {
			s.peak = max(s.peak, other.peak)
		}
		if trials[i].fresh {
			s.stored = b.size(b.path(trials[i].state))
		}
		results[i] = s
		printSample(trials[i].label, s, len(all))
	}
	return results
}

func (b *bench) once(t trial) (s sample, stdout string) {
	if t.measure != nil {
		return t.measure(), ""
	}
	if t.fresh {
		b.must(os.RemoveAll(b.path(t.state)))
	}
	b.must(os.MkdirAll(b.path(t.state), 0o700))
	if t.prepare != nil {
		t.prepare()
	}
	cmd := exec.Command(filepath.Join(b.bin, "stopwatch"), append([]string{b.path("timing")}, t.argv...)...)
	cmd.Env, cmd.Dir = b.environ(t.state), b.path("work")
	run := b.toFiles
	if t.terminal {
		run = b.onTerminal
	}
	stdout, stderr := run(cmd, t.stdin)
	if code := cmd.ProcessState.ExitCode(); code != t.exit {
		b.must(fmt.Errorf("%s: exit %d, want %d\n%s", strings.Join(t.argv, " "), code, t.exit, stderr[max(0, len(stderr)-2000):]))
	}
	_, err := fmt.Sscan(b.read("timing"), &s.wall, &s.cpu, &s.peak)
	b.must(err)
	if t.verify != nil {
		t.verify(stdout)
	}
	return s, stdout
}

// environ has nothing of the caller's, such as a key or a configuration file.
func (b *bench) environ(state string) []string {
	return append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.path("home"), "TERM=xterm", "TOPO_STATE_DIR=" + b.path(state)}, b.env...)
}

// toFiles needs no reader, which would compete for the cores.
func (b *bench) toFiles(cmd *exec.Cmd, stdin string) (stdout, stderr string) {
	out, err := os.Create(b.path("stdout"))
	b.must(err)
	errs, err := os.Create(b.path("stderr"))
	b.must(err)
	if cmd.Stdout, cmd.Stderr = out, errs; stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	b.must(errors.Join(cmd.Start(), out.Close(), errs.Close()))
	_ = cmd.Wait() // the caller reads the exit code
	return b.read("stdout"), b.read("stderr")
}

func (b *bench) onTerminal(cmd *exec.Cmd, _ string) (stdout, stderr string) {
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	b.must(err)
	var screen bytes.Buffer
	_, _ = io.Copy(&screen, terminal) // a closed terminal ends in EIO
	_ = cmd.Wait()
	b.must(terminal.Close())
	return screen.String(), screen.String()
}

func (b *bench) read(name string) string { return b.contents(b.path(name)) }

func (b *bench) contents(path string) string {
	data, err := os.ReadFile(path)
	b.must(err)
	return string(data)
}

func (b *bench) size(dir string) (total int64) {
	b.must(filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			total += info.Size()
		}
		return err
	}))
	return total
}

// prints verifies that a text is in the output so many times.
func (b *bench) prints(text string, times int) func(string) {
	return func(stdout string) {
		b.expect(fmt.Sprintf("%q in the output", text), strings.Count(stdout, text), times)
	}
}
