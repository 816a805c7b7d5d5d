// Package cli is topo's command line. Each command has a file: flags, then a
// call to a backend, then a view of the reply.
package cli

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"topo/internal/backend"
	"topo/internal/heap"
	"topo/internal/telemetry"
	"topo/internal/view"
)

// Program is one binary built from these commands.
type Program struct {
	Name string
	// Open returns the place where the binary's runs live. It is called at most once, after the flags are read.
	Open func(ctx context.Context, app *App) (backend.Backend, error)
	// Extend, if set, adds or removes commands and flags.
	Extend func(app *App, root *cobra.Command)
}

// App is what every command is handed.
type App struct {
	In       *os.File
	Out, Err *view.Stream
	Getenv   func(string) string
	// Commands spells the commands that are suggested to the user.
	Commands view.Commands

	program Program
	backend backend.Backend
	// origin is the folder that topo was started in, if -C has left it.
	origin string
	// understood is true once the command line has been accepted.
	understood bool
	// detach is true if a server goes on with the run, and the command does not watch it.
	detach bool
}

const (
	groupRun     = "run"
	groupDecide  = "decide"
	groupHistory = "history"
	groupAuthor  = "author"
)

func newRoot(app *App) *cobra.Command {
	var dir string
	root := &cobra.Command{
		Use:           app.program.Name,
		Short:         "Run multi-agent pipelines under human control",
		SilenceUsage:  true,
		SilenceErrors: true,
		Example: `  topo run deploy-pipeline.hcl
  topo run four-phase "add rate limiting to api/server.go"
  topo pending`,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmd.ValidateFlagGroups(); err != nil {
				return err
			}
			app.understood = true
			if err := refuseEmptyFlags(cmd); err != nil {
				return err
			}
			return app.changeDir(dir)
		},
	}
	root.PersistentFlags().StringVarP(&dir, "directory", "C", "", "act as if started in `DIR`")
	root.SetFlagErrorFunc(suggestFlag)
	root.AddGroup(
		&cobra.Group{ID: groupRun, Title: "Run:"},
		&cobra.Group{ID: groupDecide, Title: "Decide:"},
		&cobra.Group{ID: groupHistory, Title: "Look back:"},
		&cobra.Group{ID: groupAuthor, Title: "Write topologies:"},
	)
	root.AddCommand(
		newRun(app),
		newResume(app),
		newChat(app),
		newCancel(app),
		newPending(app),
		newApprove(app),
		newReject(app),
		newAnswer(app),
		newToken(app),
		newRuns(app),
		newShow(app),
		newLogs(app),
		newPrune(app),
		newInit(app),
		newCheck(app),
		newTest(app),
		newGraph(app),
		newFmt(app),
		newPresets(app),
		newLSP(app),
		newImport(app),
		newVersion(app),
	)
	return root
}

func (app *App) commands() *cobra.Command {
	root := newRoot(app)
	if app.program.Extend != nil {
		app.program.Extend(app, root)
	}
	return root
}

// Describe returns a program's commands for a manual. They cannot be run.
func Describe(program Program) *cobra.Command {
	return (&App{Getenv: func(string) string { return "" }, program: program}).commands()
}

// Main runs the process's command line and returns its exit code.
func Main(program Program) int {
	heap.Pace()
	spareProcessors()
	// A write to a closed pipe then fails, and does not kill the process. Children would inherit an Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	app := &App{
		In: os.Stdin, Out: view.NewStream(os.Stdout, os.Getenv), Err: view.NewStream(os.Stderr, os.Getenv),
		Getenv: os.Getenv, Commands: view.Commands{Program: calledAs(os.Args[0])}, program: program,
	}
	root := app.commands()
	offerCompletion(app, root, os.Args)
	ctx, flush := telemetry.Start(context.Background(), app.Getenv, app.Err.Warn)
	defer flush()
	cmd, err := root.ExecuteContextC(ctx)
	if app.backend != nil {
		// All that matters was on disk before the command returned.
		_ = app.backend.Close()
	}
	if err == nil {
		err = app.Out.Err()
	}
	return app.report(cmd, os.Args[1:], err)
}

// spareProcessors keeps a small machine busy: a goroutine that starts a child, or syncs the journal, holds a processor while it waits.
func spareProcessors() {
	const least = 4
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < least {
		runtime.GOMAXPROCS(least)
	}
}

// calledAs returns the shortest word that starts this program again.
func calledAs(argument string) string {
	name := filepath.Base(argument)
	if name == argument {
		return name
	}
	if found, err := exec.LookPath(name); err == nil {
		ours, _ := os.Stat(argument)
		if theirs, _ := os.Stat(found); os.SameFile(ours, theirs) {
			return name
		}
	}
	return argument
}

func (app *App) changeDir(dir string) (err error) {
	if dir == "" {
		return nil
	}
	if app.origin, err = os.Getwd(); err != nil {
		return err
	}
	if err := os.Chdir(dir); err != nil {
		return backend.Refuse("-C needs a folder: %v", err)
	}
	now, err := os.Getwd()
	if err != nil {
		return err
	}
	return os.Setenv("PWD", now)
}

// Path finds a file that the user named: after -C, in that folder or else in the one that they stand in.
func (app *App) Path(name string) string {
	if app.origin == "" || filepath.IsAbs(name) || isFile(name) {
		return name
	}
	if there := filepath.Join(app.origin, name); isFile(there) {
		return there
	}
	return name
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// Backend opens the place where runs live.
func (app *App) Backend(ctx context.Context) (backend.Backend, error) {
	if app.backend == nil {
		opened, err := app.program.Open(ctx, app)
		if err != nil {
			return nil, err
		}
		app.backend = opened
	}
	return app.backend, nil
}
