package slurmstate

import "encoding/json"

// Optional is a figure that Slurm may not give. The zero Optional is unknown, and is null in JSON.
type Optional[T comparable] struct {
	Value T
	Known bool
}

// Some returns a known figure.
func Some[T comparable](value T) Optional[T] { return Optional[T]{value, true} }

// KnownIf returns a figure that is known only on a condition.
func KnownIf[T comparable](value T, known bool) Optional[T] { return Optional[T]{value, known} }

// UnlessZero is for the fields in which the zero value means that Slurm gave none.
func UnlessZero[T comparable](value T) Optional[T] {
	var zero T
	return KnownIf(value, value != zero)
}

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
