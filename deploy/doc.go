// Package deploy holds the Compose file and the image, and the test that runs them without Docker.
package deploy
