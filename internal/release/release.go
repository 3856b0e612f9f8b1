// Package release says which osr this is, from what the Go toolchain records in the binary.
package release

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

// A Build describes the running binary.
type Build struct {
	// Version is the commit's tag, or a pseudo-version between tags. It is "(devel)" for a build outside git.
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Date     string `json:"date,omitempty"` // Of the commit, so that a build can be repeated.
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// Current returns the running binary's build.
func Current() Build {
	build := Build{Version: "(devel)", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return build
	}
	build.Version = cmp.Or(info.Main.Version, build.Version)
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			build.Commit = setting.Value
		case "vcs.time":
			build.Date = setting.Value
		}
	}
	return build
}
