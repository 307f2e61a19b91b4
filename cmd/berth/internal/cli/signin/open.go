package signin

import (
	"context"
	"os"
	"os/exec"
	"runtime"
)

// OpenBrowser shows a URL in the program that BROWSER names, or else in the system's browser.
func OpenBrowser(url string) error {
	program, args := "xdg-open", []string{url}
	switch chosen := os.Getenv("BROWSER"); {
	case chosen != "":
		program = chosen
	case runtime.GOOS == "darwin":
		program = "open"
	case runtime.GOOS == "windows":
		program, args = "rundll32", []string{"url.dll,FileProtocolHandler", url}
	}
	// The browser outlives the sign-in.
	browser := exec.CommandContext(context.Background(), program, args...)
	if err := browser.Start(); err != nil {
		return err
	}
	return browser.Process.Release()
}
