// Command osr is an OpenAI-compatible gateway that sends each request to the
// best permitted model and records what that saved.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

// The exit codes, beside 0.
const (
	exitGateFailed = 1
	exitBadInput   = 2
)

// errGateFailed marks a check that ran and found the routing wanting.
var errGateFailed = errors.New("the gate failed")

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	err := rootCommand().ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, withFix(err))
	if errors.Is(err, errGateFailed) {
		return exitGateFailed
	}
	return exitBadInput
}

// withFix says what to do about a file's error that has come up bare. Other errors bring their own fix.
func withFix(err error) error {
	failure, ok := errors.AsType[*fs.PathError](err)
	if !ok || !strings.HasSuffix(err.Error(), failure.Error()) {
		return err
	}
	switch {
	case errors.Is(failure, fs.ErrNotExist):
		return fmt.Errorf("%w; check the name, and the folder that you are in", err)
	case errors.Is(failure, fs.ErrPermission):
		return fmt.Errorf("%w; check its owner and mode, or choose another place", err)
	case errors.Is(failure, syscall.EISDIR):
		return fmt.Errorf("%w; name a file", err)
	}
	return err
}
