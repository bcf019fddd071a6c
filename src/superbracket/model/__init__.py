"""How a scene becomes a photo: response, noise, motion and blur."""
