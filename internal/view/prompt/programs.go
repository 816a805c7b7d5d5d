package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"topo/flow"
	"topo/internal/backend"
	"topo/internal/view"
)

// program returns the user's pager or editor, which is a shell command that may carry its own flags.
func (p *Prompter) program(command string, args ...string) *exec.Cmd {
	// A shell that stayed would die of the Ctrl-C that is meant for the program, and leave it the terminal.
	cmd := exec.CommandContext(p.ctx, "/bin/sh", append([]string{"-c", "exec env " + command + ` "$@"`, "sh"}, args...)...)
	// It must get the chance to put the terminal back.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Second
	if terminal := p.Screen.Terminal(); terminal != nil {
		cmd.Stdout, cmd.Stderr = terminal, terminal
	}
	return cmd
}

// lateSignal is how long after a program's end a Ctrl-C is still its own: it may have ended of one that topo has yet to see.
const lateSignal = 300 * time.Millisecond

func (p *Prompter) lend(run func() error) error {
	p.lent.Add(1)
	defer func() { time.AfterFunc(lateSignal, func() { p.lent.Add(-1) }) }()
	defer p.Input.Discard()
	return run()
}

// screenWriter writes past the hold that keeps other output off the prompt.
type screenWriter struct{ *view.Stream }

func (w screenWriter) Write(text []byte) (int, error) {
	w.Show(string(text))
	return len(text), nil
}

func (p *Prompter) details(ask flow.Ask) error {
	diff, err := p.Diff(p.ctx, ask.ID)
	if err != nil {
		diff = "The diff cannot be made: " + err.Error()
	}
	write := func(w io.Writer) error { return view.Details(w, p.Screen.Style(), p.Launch.Run, ask, p.Texts, diff) }
	pager := p.Getenv("PAGER")
	if _, err := exec.LookPath("less"); pager == "" && err == nil {
		pager = "less"
	}
	if pager == "" || !p.Input.terminal || p.Screen.Terminal() == nil {
		return write(screenWriter{p.Screen})
	}
	cmd := p.program(pager)
	cmd.Env = append(cmd.Environ(), "LESS="+cmp.Or(p.Getenv("LESS"), "FX")+" -R")
	return p.lend(func() error {
		feed, err := cmd.StdinPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return err
		}
		// A reader may quit before the end.
		if err = write(feed); errors.Is(err, syscall.EPIPE) {
			err = nil
		}
		_ = feed.Close()
		if failed := cmd.Wait(); failed != nil {
			return fmt.Errorf("the pager %q failed (%w); set PAGER", pager, failed)
		}
		return err
	})
}

// edit reports whether the work was replaced, which ends this opening of the gate.
func (p *Prompter) edit(o *open, ask flow.Ask) bool {
	original, extension, err := p.editable(ask.Review.Work.Result)
	if err != nil {
		p.remark("The work cannot be edited: %v", err)
		return false
	}
	path, edited, err := p.runEditor(cmp.Or(o.draft, original), extension)
	if err != nil || edited == original {
		_ = os.Remove(path)
		p.remark("Nothing is changed%s.", because(err))
		return false
	}
	if receipt := p.submit(backend.Decision{Ask: ask.ID, Edit: &backend.Edit{Content: edited}}); receipt.Refused != "" {
		o.draft = edited
		p.remark("Your edit is kept in %s, and e goes on with it.", path)
		return false
	}
	_ = os.Remove(path)
	return true
}

func because(err error) string {
	if err == nil {
		return ""
	}
	return ": " + err.Error()
}

func (p *Prompter) editable(result flow.Result) (content, extension string, err error) {
	const largest = 16 << 20
	text, extension := result.Text, ".md"
	if !result.Outputs.IsZero() {
		text, extension = result.Outputs, ".json"
	}
	if text.Size > largest {
		return "", "", errors.New("it is larger than 16 MiB")
	}
	r, err := p.Texts.Open(text)
	if err != nil {
		return "", "", err
	}
	defer func() { _ = r.Close() }()
	data, err := io.ReadAll(r)
	if extension == ".json" {
		return view.Indented(data), extension, err
	}
	return string(data), extension, err
}

func (p *Prompter) runEditor(content, extension string) (path, edited string, err error) {
	file, err := os.CreateTemp("", "topo-edit-*"+extension)
	if err != nil {
		return "", "", err
	}
	// Editors end a file with a newline, so one is lent and taken back.
	_, err = file.WriteString(content + "\n")
	if err = errors.Join(err, file.Close()); err != nil {
		return file.Name(), "", err
	}
	editor := cmp.Or(p.Getenv("VISUAL"), p.Getenv("EDITOR"), "vi")
	cmd := p.program(editor, file.Name())
	if p.Input.terminal {
		cmd.Stdin = p.Input.file
	}
	if err := p.lend(cmd.Run); err != nil {
		return file.Name(), "", fmt.Errorf("the editor %q failed (%w)", editor, err)
	}
	data, err := os.ReadFile(file.Name())
	edited = strings.TrimPrefix(string(data), "\ufeff")
	if !strings.Contains(content, "\r") {
		edited = strings.ReplaceAll(edited, "\r\n", "\n")
	}
	return file.Name(), strings.TrimSuffix(edited, "\n"), err
}
