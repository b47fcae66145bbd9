// Package contract holds no code, only the tests that run the adapters of Slack and Discord against their fakes.
package contract
