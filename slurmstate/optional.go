package slurmstate

import "encoding/json"

// Optional is a figure that Slurm may not give. The zero Optional is unknown, and is null in JSON.
type Optional[T comparable] struct {
	Value T
	Known bool
}

// Some returns a known figure.
func Some[T comparable](value T) Optional[T] { return Optional[T]{value, true} }

// Or returns the figure, or fallback when it is unknown.
func (o Optional[T]) Or(fallback T) T {
	if o.Known {
		return o.Value
	}
	return fallback
}

// MarshalJSON writes the figure, or null.
func (o Optional[T]) MarshalJSON() ([]byte, error) {
	if !o.Known {
		return []byte("null"), nil
	}
	return json.Marshal(o.Value)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	*o = Optional[T]{Known: string(data) != "null"}
	return json.Unmarshal(data, &o.Value)
}
