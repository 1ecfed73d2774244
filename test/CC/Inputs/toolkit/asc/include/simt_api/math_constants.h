// Empty in the mock.
