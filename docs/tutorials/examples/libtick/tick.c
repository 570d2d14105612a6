int tick(void)
{
    static int count;
    return ++count;
}
