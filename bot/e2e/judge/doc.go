// Package judge holds the tests in which real Slurm judges `fit`. They need the build tag "slurm", and root on Debian.
// docs/accuracy.md describes the method.
package judge
