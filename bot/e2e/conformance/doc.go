// Package conformance checks every way of reading Slurm against real clusters. Its tests have the build tag "slurm", and
// need root on Debian with debootstrap, openssh-server and tcsh.
package conformance
