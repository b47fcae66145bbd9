// Package e2e tests the built binary as users run it. The tests with the build tag "slurm" use real Slurm.
package e2e
