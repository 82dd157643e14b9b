"""Gets accepted work into the repository and its remote, and checks that it arrived as it was judged."""
