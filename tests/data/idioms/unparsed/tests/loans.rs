mod tests {
    // WANT fail
    #[test]
    fn refuses() {}
}
