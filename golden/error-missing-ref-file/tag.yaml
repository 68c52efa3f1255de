type: string
