// Package judge holds the test in which real Slurm judges `fit`. It needs the build tag "slurm", and root on Debian.
// docs/accuracy.md describes the method.
package judge
