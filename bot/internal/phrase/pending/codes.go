package pending

import (
	"iter"
	"maps"
)

// Codes yields those that Explain knows, other than the limits of a QOS or an association.
func Codes() iter.Seq[string] { return maps.Keys(meanings) }
