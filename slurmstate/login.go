package slurmstate

import "regexp"

var loginPattern = regexp.MustCompile(`^[\p{L}\p{N}_][\p{L}\p{N}_.@+\\$-]{0,63}$`)

// IsLogin reports whether text has the shape of a login.
func IsLogin(text string) bool { return loginPattern.MatchString(text) }
