//go:build !linux

package main

// restartWithoutNewPrivileges has nothing to do where there is no systemd.
func restartWithoutNewPrivileges() {}
