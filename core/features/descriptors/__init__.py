"""Signal processing: the descriptors that make up the raw feature vector of a track."""
