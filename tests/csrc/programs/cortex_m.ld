/* Room for several speakers at once. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0, LENGTH = 128K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 128K
}
job_start = 0x20000;
INCLUDE sections.ld
