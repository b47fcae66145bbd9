//go:build unix && !linux

package source

// widen returns a pipe's size, which only Linux can change.
func widen(int) int { return usualPipeSize }
