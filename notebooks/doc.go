// Package notebooks exports nothing. It was released, so its import path stays valid.
package notebooks
