"""MusiCNN (Pons and Serra, 2019): a neural network that tags genre, instruments, voice and mood."""
